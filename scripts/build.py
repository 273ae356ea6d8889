"""`make build`: the sdist, the wheel and the standalone program, in dist/.

The program is frozen from the wheel, in an environment of its own, so no development tool ends up in it.
"""

import hashlib
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
DIST = ROOT / "dist"
IS_WINDOWS = sys.platform == "win32"
PYTHON = BUILD / "venv" / ("Scripts/python.exe" if IS_WINDOWS else "bin/python")


def run(*words: str | Path) -> None:
    subprocess.run(words, cwd=BUILD, check=True)


def install(*requirements: str) -> None:
    pip = [PYTHON, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    run(*pip, "install", "--no-compile", "--constraint", ROOT / "requirements.lock", *requirements)


def freeze(wheel: Path) -> Path:
    """Returns a folder that holds the program and all that it needs."""
    install(f"{wheel}[mcp]")
    for name in ("frozen.spec", "frozen_main.py"):  # Beside the checkout's `recall`, they would be frozen with that.
        shutil.copy(ROOT / "scripts" / name, BUILD)
    run(PYTHON, "-m", "PyInstaller", "--log-level=WARN", "--distpath=frozen", "--workpath=work", "frozen.spec")
    return BUILD / "frozen/recall"


def write_single_file(folder: Path, target: Path) -> None:
    """The launcher, followed by the folder that it unpacks."""
    packed = BUILD / "frozen.tar.gz"
    with tarfile.open(packed, "w:gz", compresslevel=6) as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name)
    payload = packed.read_bytes()
    launcher = (ROOT / "scripts/frozen_launcher.sh").read_text(encoding="utf-8")
    launcher = launcher.replace("@BUILD@", hashlib.sha256(payload).hexdigest()[:16])
    launcher = launcher.replace("@PAYLOAD_LINE@", str(launcher.count("\n") + 1))
    target.write_bytes(launcher.encode() + payload)
    target.chmod(0o755)


def main() -> None:
    for folder in (BUILD, DIST):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    run(sys.executable, "-m", "venv", "venv")
    install("build", "hatchling", "pyinstaller")
    run(PYTHON, "-m", "build", "--no-isolation", "--outdir", DIST, ROOT)
    folder = freeze(next(DIST.glob("*.whl")))
    if IS_WINDOWS:
        shutil.make_archive(str(DIST / "recall"), "zip", folder.parent, folder.name)
    else:
        write_single_file(folder, DIST / "recall")
    for path in sorted(DIST.iterdir()):
        print(f"dist/{path.name}: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
