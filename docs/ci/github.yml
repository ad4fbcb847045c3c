# Four shards and one report. Copy it to .github/workflows/, and put your site's id in SITE.
#
# Set the repository variable AGENT_E2E_SOURCE to the git URL of agent-e2e and, for a site with a
# login, the secrets AGENT_E2E_USERNAME and AGENT_E2E_PASSWORD.
name: agent-e2e

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  SITE: shop-example-com

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - env:
          SOURCE: ${{ vars.AGENT_E2E_SOURCE }}
        run: cargo install --locked --root tool --git "${SOURCE:?set the variable AGENT_E2E_SOURCE}" e2e-cli
      - uses: actions/upload-artifact@v4
        with:
          name: tool
          path: tool/bin/agent-e2e

  replay:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: tool
          path: tool
      # Only Chinese pages need it.
      - run: sudo apt-get update && sudo apt-get install --yes fonts-noto-cjk
      - env:
          AGENT_E2E_USERNAME: ${{ secrets.AGENT_E2E_USERNAME }}
          AGENT_E2E_PASSWORD: ${{ secrets.AGENT_E2E_PASSWORD }}
        run: |
          chmod +x tool/agent-e2e
          tool/agent-e2e run "$SITE" --strict-cache --output e2e-results \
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
      - uses: actions/download-artifact@v4
        with:
          name: tool
          path: tool
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: |
          chmod +x tool/agent-e2e
          tool/agent-e2e report merge shards/* --output e2e-report
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: e2e-report
          path: e2e-report
          overwrite: true
