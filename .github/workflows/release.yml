# A tag such as v1.2.3 makes a draft release with an archive, its checksum and a wheel for each platform,
# and the VS Code extension.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  draft:
    name: Draft the release
    runs-on: ubuntu-latest
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Check that the tag is the crate's version
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  build:
    name: Build on ${{ matrix.os }}
    needs: draft
    runs-on: ${{ matrix.os }}
    permissions:
      contents: write # to attach files to the release
    strategy:
      matrix:
        # The oldest Ubuntu that GitHub is not retiring, so that the binary asks for an old glibc.
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: rustup update stable
      - run: cargo test --locked
      - name: Build the wheel and the archive
        run: |
          pipx run maturin build --profile dist --out dist
          cargo build --locked --profile dist
          name=lineup-lint
          if [[ $RUNNER_OS == Windows ]]; then name=lineup-lint.exe; fi
          # action/install.sh looks for this name.
          archive=lineup-lint-$RUNNER_OS-$RUNNER_ARCH.tar.gz
          cp LICENSE target/dist
          tar -czf "dist/$archive" -C target/dist "$name" LICENSE
          cd dist
          if command -v sha256sum >/dev/null; then sha256sum "$archive"; else shasum -a 256 "$archive"; fi >"$archive.sha256"
      - run: gh release upload "$GITHUB_REF_NAME" dist/*
        env:
          GH_TOKEN: ${{ github.token }}

  extension:
    name: Build the VS Code extension
    needs: draft
    runs-on: ubuntu-latest
    permissions:
      contents: write # to attach the file to the release
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: npm ci && npm run lint && npm run package
        working-directory: editors/vscode
      - run: gh release upload "$GITHUB_REF_NAME" editors/vscode/dist/lineup-lint.vsix
        env:
          GH_TOKEN: ${{ github.token }}
