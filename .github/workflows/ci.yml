name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    # Bookworm has the searx package.
    container: python:${{ matrix.python }}-bookworm
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      # For the MCP Inspector.
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      # For the workers' tests.
      - uses: temporalio/setup-temporal@v0
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run
      - name: Keep the tested wheel
        if: startsWith(github.ref, 'refs/tags/v') && matrix.python == '3.11'
        uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl
          if-no-files-found: error

  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install pip-audit && pip-audit .
