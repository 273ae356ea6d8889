# How PyInstaller freezes recall into a folder. scripts/build.py runs it.
import sys

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

# These are imported by name, where PyInstaller cannot see it.
WHOLE_PACKAGES = ("recall", "textual.widgets", "shellingham", "rich._unicode_data")
# Each imports its module at every start, to mend something that recall does not use.
NEEDLESS_HOOKS = ("pyi_rth_inspect", "pyi_rth_multiprocessing", "pyi_rth_pkgutil")

analysis = Analysis(
    ["frozen_main.py"],
    hiddenimports=[module for package in WHOLE_PACKAGES for module in collect_submodules(package)],
    datas=collect_data_files("recall"),
    excludes=["tkinter", "setuptools"],
)
scripts = [script for script in analysis.scripts if script[0] not in NEEDLESS_HOOKS]
program = EXE(PYZ(analysis.pure), scripts, exclude_binaries=True, name="recall")
# Linux's wheels carry debugging symbols, which would double the time that unpacking takes.
COLLECT(program, analysis.binaries, analysis.datas, name="recall", strip=sys.platform == "linux")
