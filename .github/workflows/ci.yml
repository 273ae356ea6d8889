name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements.lock
      - run: make check

  check-windows: # The Makefile needs a POSIX layout, so its steps are spelt out.
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    runs-on: windows-latest
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements.lock
      - run: |
          python -m venv .venv
          .venv/Scripts/python -m pip install --no-deps --requirement requirements.lock
          .venv/Scripts/python -m pip install --no-deps --no-build-isolation --editable .
      - run: .venv/Scripts/python -m pytest -q -n auto
        env:
          PYTHONUTF8: "1" # for the tests' own files; the commands that they start do not get it
          RECALL_EMBEDDING_PROVIDER: none

  build:
    strategy:
      matrix:
        # An executable needs a C library at least as new as the one it was built on.
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python scripts/build.py
      - name: Try the executable, and name it after its platform
        if: runner.os != 'Windows'
        run: |
          HOME="$(mktemp -d)" dist/recall search "a first search"
          mv dist/recall "dist/recall-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m)"
      - name: Try the folder, and name its zip after its platform
        if: runner.os == 'Windows'
        run: |
          python -m zipfile -e dist/recall.zip "$RUNNER_TEMP"
          "$RUNNER_TEMP/recall/recall.exe" search "a first search"
          mv dist/recall.zip dist/recall-windows-x86_64.zip
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ runner.os }}
          # The wheel and the sdist are the same everywhere, so only Linux hands them in.
          path: ${{ runner.os == 'Linux' && 'dist/*' || 'dist/recall-*' }}
          if-no-files-found: error

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [check, check-windows, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Write checksums
        working-directory: dist
        run: sha256sum recall* > SHA256SUMS
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file "docs/releases/$GITHUB_REF_NAME.md"
