name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1"
      UV_NO_SYNC: "1"
    steps:
      - name: Keep line endings, which the tests compare
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # some tests run an earlier release
      - uses: astral-sh/setup-uv@v6
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Install memoir
        run: |
          uv venv --python 3.11
          uv pip install --constraints .ci/constraints.txt --editable . --group dev
      - name: Install Claude Code
        if: runner.os != 'Windows' # the tests start real hosts in a POSIX environment
        run: .ci/hosts claude-code | tr ':' '\n' >> "$GITHUB_PATH"
      - run: uv run pytest -n auto
