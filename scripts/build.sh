#!/bin/sh
# Build the sdist, the wheel and the single executable file into dist/.
# The executable is frozen from the wheel, in an environment of its own, so no development tool ends up in it.
set -eu
cd "$(dirname "$0")/.."

rm -rf build dist
"${PYTHON:-python3}" -m venv build/venv
install() {
    build/venv/bin/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock "$@"
}

install build hatchling pyinstaller
build/venv/bin/python -m build --no-isolation --outdir dist .
install "$(ls dist/*.whl)[mcp]"

# What is collected whole is imported by name, where PyInstaller cannot see it.
cp scripts/frozen_main.py build/recall_main.py
cd build
venv/bin/pyinstaller --onefile --name recall --log-level WARN --distpath ../dist --workpath work \
    --collect-submodules recall --collect-data recall \
    --collect-submodules textual.widgets --collect-submodules shellingham --collect-submodules rich._unicode_data \
    --exclude-module tkinter --exclude-module setuptools \
    recall_main.py
ls -l ../dist
