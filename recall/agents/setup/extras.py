"""The command that adds an extra to this very installation. None names recall on PyPI, where it is not published."""

import os
import shutil
import sys
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path

import orjson

import recall
from recall.system.paths import path_in_url
from recall.system.shell import shell_line

_NAME = "recall-search"
_IN_A_CLONE = "make install EXTRAS=all  # in a clone of recall"


def _origin(installed: Distribution) -> str:
    """The folder, wheel or repository that it was installed from, as a URL. Empty if that is unknown or gone."""
    record = orjson.loads(installed.read_text("direct_url.json") or "{}")
    url: str = record.get("url", "")
    if repository := record.get("vcs_info"):
        return f"{repository['vcs']}+{url}@{repository.get('requested_revision', repository['commit_id'])}"
    return "" if url.startswith("file:") and not os.path.exists(path_in_url(url)) else url


def _make_install(folder: Path, origin: str, extras: str) -> str:
    """It repeats the variables of the first `make install`, so that it replaces that installation."""
    prefix = folder.parent.parent
    launcher_folder = Path(sys.argv[0]).absolute().parent
    python = os.path.realpath(sys.executable)
    words = ["make", *(["-C", path_in_url(origin)] if origin else []), "install", f"EXTRAS={extras}"]
    if prefix != Path.home() / ".local":
        words.append(f"PREFIX={prefix}")
    if launcher_folder != prefix / "bin":
        words.append(f"INSTALL_DIR={launcher_folder}")
    if python != os.path.realpath(shutil.which("python3") or ""):
        words.append(f"PYTHON={python}")
    return shell_line(words) + ("" if origin else "  # in a clone of recall")


def install_command(extra: str) -> str:
    installed = next(iter(distributions(name=_NAME)), None)
    if installed is None or getattr(sys, "frozen", False):
        return _IN_A_CLONE
    origin = _origin(installed)
    # An installer that starts afresh must be told the other extra too.
    extras = "all" if find_spec("mcp") or find_spec("onnxruntime") else extra
    # The launcher of `make install` skips `site`, so sys.prefix does not name its environment.
    folder = Path(recall.__file__).parent.parent.parent.parent.parent  # above lib/python3.N/site-packages/recall
    if (folder / "INSTALLED").is_file():
        return _make_install(folder, origin, extras)
    requirements = [line.partition(";") for line in installed.requires or ()]
    packages = [package.strip() for package, _, marker in requirements if marker.strip(" '\"").endswith(extra)]
    if Path(sys.prefix, "pipx_metadata.json").is_file():
        return shell_line(["pipx", "inject", Path(sys.prefix).name, *packages])
    if Path(sys.prefix, "uv-receipt.toml").is_file() and origin:
        return shell_line(["uv", "tool", "install", "--force", f"{_NAME}[{extras}] @ {origin}"])
    if (installed.read_text("INSTALLER") or "").strip() == "uv":
        return shell_line(["uv", "pip", "install", "--python", sys.executable, *packages])
    return shell_line([sys.executable, "-m", "pip", "install", *packages])
