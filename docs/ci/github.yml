# Four shards and one report. Copy it to .github/workflows/, and put your site's id in SITE.
#
# For a site with a login, make the secrets AGENT_E2E_USERNAME and AGENT_E2E_PASSWORD. Until agent-e2e is on npm,
# set the repository variable AGENT_E2E_PACKAGES as docs/installing.md says.
name: agent-e2e

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  SITE: shop-example-com
  PACKAGES: ${{ vars.AGENT_E2E_PACKAGES || '@agent-e2e/cli@0.1.0' }}

jobs:
  replay:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: xargs npm install --global --ignore-scripts <<< "$PACKAGES"
      - uses: actions/cache@v4
        with:
          path: ~/.agent-e2e/browsers
          key: agent-e2e-browser-${{ runner.os }}-${{ runner.arch }}-0.1.0
      # Ubuntu denies a downloaded browser its sandbox.
      - run: agent-e2e browser install && sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      # Only Chinese pages need it.
      - run: sudo apt-get update && sudo apt-get install --yes fonts-noto-cjk
      - env:
          AGENT_E2E_USERNAME: ${{ secrets.AGENT_E2E_USERNAME }}
          AGENT_E2E_PASSWORD: ${{ secrets.AGENT_E2E_PASSWORD }}
        run: |
          agent-e2e run "$SITE" --strict-cache --output e2e-results \
            --shard ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: e2e-results
          overwrite: true

  report:
    needs: replay
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: xargs npm install --global --ignore-scripts <<< "$PACKAGES"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: |
          agent-e2e report merge shards/* --output e2e-report
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: e2e-report
          path: e2e-report
          overwrite: true
