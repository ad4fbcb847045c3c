# docker build --file Containerfile --tag agent-e2e .
# docker run --rm --init --volume "$PWD:/tests" \
#   --env AGENT_E2E_USERNAME --env AGENT_E2E_PASSWORD agent-e2e run shop-example-com

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/e2e-cli --root /built

FROM debian:bookworm-slim
# With no font, text has no size and so is not visible. Chinese pages need their own.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates chromium-headless-shell fonts-liberation fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /built/bin/agent-e2e /usr/local/bin/
COPY LICENSE NOTICE /usr/share/doc/agent-e2e/
# It stays root: most container engines forbid what Chromium's sandbox needs, and root runs without it.
WORKDIR /tests
ENTRYPOINT ["agent-e2e"]
