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
      - name: Install libclang and an MPI
        run: |
          sudo apt-get update
          sudo apt-get install --yes libclang-dev openmpi-bin
      - run: scripts/test
      - run: scripts/check-packages
      - run: scripts/check-targets
