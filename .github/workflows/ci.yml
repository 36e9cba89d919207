name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    name: Lints, tests and integrations
    runs-on: ubuntu-latest
    permissions:
      contents: read # for the checkout
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: rustup update stable
      - uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: |
            ~/.cargo/registry
            target
          key: checks-${{ hashFiles('Cargo.lock', 'scripts/install-tools') }}
          restore-keys: checks-
      - run: .ci/run

  platforms:
    name: Tests and the Action on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    permissions:
      contents: read # for the checkout
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          fetch-depth: 0
      - run: rustup update stable
      - uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: |
            ~/.cargo/registry
            target
          key: ${{ matrix.os }}-${{ hashFiles('Cargo.lock') }}
          restore-keys: ${{ matrix.os }}-
      - if: runner.os != 'Linux' # the other job runs the tests on Linux
        run: cargo test --locked
      - uses: ./ # zizmor: ignore[self-repository] the checkout is what is under test
        with:
          paths: fixtures/demo
