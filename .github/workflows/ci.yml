name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        check: [lint, tests, wheel, newest, lowest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.check == 'newest' && '3.x' || '3.11' }}
      - run: .ci/run ${{ matrix.check }}
        env:
          NEWEST_PYTHON: python3
