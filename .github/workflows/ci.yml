name: CI

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

jobs:
  test:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest]
        python-version: ["3.11", "3.12", "3.13", "3.14"]
        include:
          - os: macos-latest
            python-version: "3.14"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python-version }}
      - run: bash .ci/run

  # Many tests need make, links or a POSIX shell. These need none.
  windows:
    runs-on: windows-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: python -m pip install --constraint .ci/constraints.txt --editable ".[dev]"
      - run: >-
          python -m pytest --quiet tests/guards/syntax tests/guards/rules/test_cases.py
          tests/guards/rules/test_corpus.py tests/guards/surface/test_contracts.py
      - run: authority-guard check

  guard:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      # The branch's own commits, and their history, so that each can be held to `only-with`.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: ./
        with:
          base: ${{ github.event.pull_request.base.sha }}
          diff: true
          accept-weakening: ${{ contains(github.event.pull_request.labels.*.name, 'accept-weakening') }}
