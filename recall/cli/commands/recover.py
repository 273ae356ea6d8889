"""`recover`. The docstring is the command's help."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recall.api import Recall
from recall.cli.parsing.parameters import JsonFlag
from recall.cli.render.output import report, tell, warn
from recall.errors import RecallError, UsageError, describe
from recall.system.files import copy_permissions, replace_file, staged
from recall.text.terminal import printable


def recover(
    recall: Recall,
    path: Annotated[str, Argument(metavar="PATH", help="The file. It need not exist any more.")],
    at: Annotated[
        str | None, Option(metavar="CITE", help="As it was at this cite, or after a session's last change to it.")
    ] = None,
    output: Annotated[str | None, Option(metavar="FILE", help="Write to this file, and not to stdout.")] = None,
    force: Annotated[bool, Option(help="Let --output replace a file that exists.")] = False,
    unmasked: Annotated[bool, Option(help="Keep secrets, where the transcript still exists.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Rebuild a file as a session left it, or as it was before it was deleted."""
    if force and output is None:
        raise UsageError("--force applies only to --output")
    if output == "":
        raise UsageError("--output needs the name of a file")
    found = recall._recover(path, at, unmasked=unmasked)
    if output:
        _save(Path(output), found.content.encode(errors="replace"), force=force)
    if as_json:
        report(found, as_json, "")
        return
    if output:
        tell(f"wrote {output}: {found.path} at {found.cite}")
    else:
        _print_content(found.content)
    warn(found.warnings)
    if not found.exact:
        tell("warning: this may not be exactly what the file held:")
    for reason in found.reasons:
        tell(f"  - {reason}")


def _print_content(content: str) -> None:
    if sys.stdout.isatty():
        shown = printable(content)
        print(shown.removesuffix("\n"), flush=True)
        if shown != content.replace("\r\n", "\n"):
            tell("warning: control characters are left out on a terminal: use --output or a pipe")
    else:
        sys.stdout.buffer.write(content.encode(errors="replace"))
        sys.stdout.buffer.flush()


def _save(path: Path, data: bytes, *, force: bool) -> None:
    """Creating and checking are one step, which also refuses a link that leads nowhere."""
    target = Path(os.path.realpath(path)) if force else path
    try:
        if force and target.exists():
            _replace(target, data)
        else:
            with target.open("xb") as file:
                file.write(data)
    except FileExistsError:
        raise RecallError("exists", f"{path} exists, and was left as it is: --force replaces it") from None
    except OSError as error:
        raise RecallError("io", f"cannot write {path}: {describe(error)}") from error


def _replace(path: Path, data: bytes) -> None:
    """Whole or not at all, and with the mode that it had."""
    if not path.is_file():
        raise OSError("it is not a regular file")
    with staged(path, data) as temporary:
        copy_permissions(path.stat(), temporary)
        replace_file(temporary, path)
