name: systems

on:
  push:
    branches: [main]
  pull_request:

jobs:
  demo-and-tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-14, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install --editable ".[dev]"
      - run: playwright install --only-shell chromium
      - run: websim doctor
      - run: websim demo "$RUNNER_TEMP/démo"
      - run: >-
          pytest --numprocesses 2
          tests/release/test_stored_index.py
          tests/store/test_pages.py
          tests/store/test_other_systems.py
          tests/build/test_second_run.py
          tests/rendering/test_isolation.py
          tests/rendering/test_confinement.py
