# Replays every site in .agent-e2e/sites with no model.
#
# Make a secret of each variable of the Replay step that an account needs. One that ends in AUTH_STATE, or that and an
# account's name, holds the text of `agent-e2e auth export`. Sites with different logins each need a
# Replay step of their own. To test this commit's build, start it in a step before, and pass --base-url.
#
# agent-e2e is not on npm yet. Until it is, set the repository variable AGENT_E2E_PACKAGES to the addresses of the two
# .tgz files that `cargo xtask dist` made on Linux, with a space between them.
name: agent-e2e

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  VERSION: "<version>"

jobs:
  replay:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.agent-e2e/browsers
          key: agent-e2e-browser-${{ runner.os }}-${{ runner.arch }}-${{ env.VERSION }}
      - name: Install agent-e2e and its browser
        env:
          PACKAGES: ${{ vars.AGENT_E2E_PACKAGES }}
        run: |
          read -ra packages <<< "${PACKAGES:-@agent-e2e/cli@$VERSION}"
          npm install --global --ignore-scripts "${packages[@]}"
          agent-e2e browser install
          # Ubuntu denies a downloaded browser its sandbox.
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      # Only Chinese pages need it.
      - run: sudo apt-get update && sudo apt-get install --yes fonts-noto-cjk
      - name: Replay
        env:
          <variables>
        run: |
          for name in $(compgen -e AGENT_E2E_AUTH_STATE); do
            if [ -n "${!name}" ]; then
              printf %s "${!name}" > "$RUNNER_TEMP/$name.json"
              export "$name=$RUNNER_TEMP/$name.json"
            fi
          done
          status=0
          for file in .agent-e2e/sites/*.json; do
            case "$file" in *.lock.json | *.auth-state.json) continue ;; esac
            agent-e2e run "$file" --strict-cache --output "e2e-results/$(basename "$file" .json)" || status=$?
          done
          exit "$status"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: e2e-results
          path: e2e-results
