# A tag such as v0.1.0 makes a draft release with each platform's wheel, npm packages and plain program.
# With the repository variable PUBLISH set to "true", it also publishes to npm and PyPI: see docs/installing.md.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: macos-latest, target: x86_64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        run: grep --quiet "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup toolchain install stable --profile minimal --target "$TARGET" && rustup default stable
      - run: cargo xtask dist --target "$TARGET"
      - name: Try both packages
        if: matrix.target == 'x86_64-unknown-linux-gnu'
        run: |
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
          cargo xtask installs npm wheel
      - name: Pack the plain program with its licences
        run: |
          name=agent-e2e-$GITHUB_REF_NAME-$TARGET
          mkdir "$name"
          if [[ $RUNNER_OS == Windows ]]; then suffix=.exe; fi
          cp "target/$TARGET/release/agent-e2e${suffix:-}" packaging/wheel/THIRD-PARTY-LICENSES.txt "$name"
          cp LICENSE NOTICE README.md README.zh-CN.md "$name"
          if [[ $RUNNER_OS == Windows ]]; then 7z a "target/dist/$name.zip" "$name"; else tar -czf "target/dist/$name.tar.gz" "$name"; fi
          # Every platform packs the launcher, and one copy is enough.
          if [[ $TARGET != x86_64-unknown-linux-gnu ]]; then rm "target/dist/agent-e2e-cli-${GITHUB_REF_NAME#v}.tgz"; fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/dist/*

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum agent[-_]e2e-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes agent[-_]e2e-* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

  publish:
    needs: draft
    if: vars.PUBLISH == 'true'
    runs-on: ubuntu-latest
    environment: publish
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Publish to npm, the launcher last
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for file in ./agent-e2e-cli-[a-z]*.tgz "./agent-e2e-cli-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish --access public "$file"
          done
      - run: mkdir dist && mv ./*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
