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
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
      # As root it installs its system packages, and some tests make network and mount namespaces.
      # GitHub sets CI, so a test that cannot run fails instead of being skipped.
      - run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" scripts/test
