"""`make install` and `make uninstall`: a private environment in PREFIX/lib/recall, and a launcher on PATH."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MARK = "Installed by recall's `make install`."
MARK_FILE = "INSTALLED"
LONGEST_SHEBANG = 127  # on older kernels
LAUNCHER = """{start}
# {mark}
import sys

sys.path.append({packages!r})
from recall.cli.main import main

main()
"""


def launcher_text(python: Path, packages: Path) -> str:
    """-I keeps the user's PYTHONPATH and folder out. -S skips `site`, and with it every .pth file."""
    start = f"#!{python} -IS"
    if len(os.fsencode(start)) > LONGEST_SHEBANG or len(start.split()) > 2:
        start = f"#!/bin/sh\n'''exec' {shlex.quote(str(python))} -IS \"$0\" \"$@\"\n' '''"
    return LAUNCHER.format(start=start, mark=MARK, packages=str(packages))


def is_our_launcher(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return MARK.encode() in file.read(8192)


def is_our_environment(folder: Path) -> bool:
    return (folder / MARK_FILE).is_file()


def build_environment(folder: Path, extras: str) -> Path:
    """Returns the folder of its packages, relative to it."""
    folder.mkdir(parents=True)
    (folder / MARK_FILE).write_text(MARK + "\n")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin/python", "-I", "-m", "pip", "--quiet", "--disable-pip-version-check"]
    wanted = f".[{extras}]" if extras else "."
    subprocess.run([*pip, "install", "--compile", "--constraint", "requirements.lock", wanted], cwd=ROOT, check=True)
    for script in (folder / "bin").iterdir():  # they name the folder, which is about to be renamed
        if not script.name.startswith("python"):
            script.unlink()
    return next(folder.glob("lib/*/site-packages")).relative_to(folder)


def install(environment: Path, launcher: Path, extras: str) -> None:
    """The old installation serves until the new one is complete."""
    draft, kept = environment.with_name("recall.new"), launcher.with_name("recall.previous")
    foreign = os.path.lexists(launcher) and not is_our_launcher(launcher)
    for folder in (environment, draft):
        if folder.exists() and not is_our_environment(folder):
            sys.exit(f"error: {folder} is not ours. Move it, or choose another PREFIX")
    if foreign and os.path.lexists(kept):
        sys.exit(f"error: {launcher} is another program, and {kept} exists too. Move one, or set INSTALL_DIR")
    launcher.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(draft, ignore_errors=True)
    try:
        packages = build_environment(draft, extras)
        shutil.rmtree(environment, ignore_errors=True)
        draft.rename(environment)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    if foreign:
        launcher.rename(kept)
        print(f"Another program was at {launcher}. It is now {kept}.")
    unfinished = launcher.with_name(".recall.new")
    unfinished.write_text(launcher_text(environment / "bin/python", environment / packages), encoding="utf-8")
    unfinished.chmod(0o755)
    unfinished.replace(launcher)
    version = subprocess.run([launcher, "version"], check=True, capture_output=True, text=True).stdout.strip()
    print(f"Installed recall {version} as {launcher}.")
    if shutil.which("recall") != str(launcher):
        print(
            f'To run it by name, put its folder first on PATH: export PATH={shlex.quote(str(launcher.parent))}:"$PATH"'
        )


def uninstall(environment: Path, launcher: Path) -> None:
    removed = []
    if is_our_launcher(launcher):
        launcher.unlink()
        removed.append(str(launcher))
    elif os.path.lexists(launcher):
        print(f"{launcher} was not put there by `make install`, and stays.")
    if is_our_environment(environment):
        shutil.rmtree(environment)
        removed.append(str(environment))
    print(f"Removed {' and '.join(removed) or 'nothing'}. Memories, the archive, indexes and settings are untouched.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["install", "uninstall"])
    parser.add_argument("--prefix", required=True)
    parser.add_argument("--bin", required=True)
    parser.add_argument("--extras", default="")
    arguments = parser.parse_args()
    environment = Path(arguments.prefix).expanduser().absolute() / "lib/recall"
    launcher = Path(arguments.bin).expanduser().absolute() / "recall"
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("error: recall needs Python 3.11 or newer. Name one, as in: make install PYTHON=python3.12")
    try:
        if arguments.action == "install":
            install(environment, launcher, arguments.extras)
        else:
            uninstall(environment, launcher)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: cannot {arguments.action}: {error}")


if __name__ == "__main__":
    main()
