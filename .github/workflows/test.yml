name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      RUSTUP_TOOLCHAIN: "1.100"
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.14"
      - uses: mamba-org/setup-micromamba@v3
      - run: >-
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
          --target "$(scripts/check-targets --list)"
      # As root it installs its system packages, and some tests make network and mount namespaces.
      # GitHub sets CI, so a test that cannot run fails instead of being skipped.
      - run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" scripts/test
