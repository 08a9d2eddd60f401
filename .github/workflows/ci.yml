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

  # .ci/run checks that these systems have wheels. This installs them, and runs the README's first job.
  desktop:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-15-intel, macos-latest, ubuntu-latest, ubuntu-24.04-arm]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 15
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: "pip install --only-binary :all: --no-binary quotequail ."
      - run: research "What happens to a sentence that fails the check?" --notes docs --no-web --model none -o brief.md
      - run: grep -q '^\[^1\]. .*/docs/' brief.md
      - run: research doctor --no-web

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
