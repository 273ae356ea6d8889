"""`mcp`, `setup`, `hook` and `pin`. Each docstring is the command's help."""

import os
from typing import Annotated

from typer import Argument, Option

from recall.agents.access import read_config
from recall.agents.pins import Pins
from recall.agents.setup.integration import INTEGRATIONS
from recall.agents.setup.meaning import MeaningSetup
from recall.agents.setup.plan import Setup, missing_start_hook
from recall.api import Recall
from recall.cli.commands.hook import run_hook
from recall.cli.parsing.parameters import JsonFlag, YesFlag, confirm
from recall.cli.render.output import report, say, tell
from recall.cli.render.progress import show_progress
from recall.errors import RecallError, UsageError


def mcp() -> None:
    """Serve agents over MCP, on standard input and output. `recall setup` registers it."""
    try:
        from recall.agents.mcp.server import serve
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("mcp", "mcp_types", "anyio"):
            raise
        from recall.agents.setup.extras import install_command

        message = f"the MCP server needs the `mcp` extra. Run this:\n  {install_command('mcp')}"
        raise RecallError("missing_extra", message) from error
    serve()


def setup(
    target: Annotated[
        str,
        Argument(
            metavar="TARGET",
            help=f"{', '.join(INTEGRATIONS)}; timer, to index every 15 minutes; or meaning, for the embedding model.",
        ),
    ],
    hooks: Annotated[
        list[str] | None,
        Option(metavar="LIST", help="The hooks to have: start, prompt, compact, all or none. Default: as they are."),
    ] = None,
    remove: Annotated[bool, Option(help="Undo the setup; with --hooks, only those hooks.")] = False,
    dry_run: Annotated[bool, Option(help="Only show the change.")] = False,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Give a harness the MCP server, the skill and hooks; or set up the timer, or search by meaning."""
    job: Setup | MeaningSetup
    if target.lower() != "meaning":
        job = Setup(target.lower(), hooks, os.environ, remove=remove)
    elif hooks:
        raise UsageError("--hooks does not apply to `setup meaning`")
    else:
        job = MeaningSetup(os.environ, show_progress, remove=remove)
    plan = job.plan()
    if not as_json or not (yes or dry_run):
        show = tell if as_json else say
        for change in plan.changes:
            show(f"{change.action.capitalize()} {change.path}")
            show("".join(f"  {line}\n" for line in change.diff.splitlines()))
        for command in plan.commands:
            show(f"Run {command}")
    pending = bool(plan.changes or plan.commands)
    if pending and not dry_run:
        if not yes:
            confirm("Make these changes?")
        plan = job.apply()
    unchanged = "Dry run: nothing was changed." if pending else "Nothing to change."
    report(plan, as_json, "\n- ".join(["Done." if plan.applied else unchanged, *plan.next_steps]))


def hook(
    name: Annotated[str, Argument(metavar="HOOK", help="start, prompt or compact.")],
    harness: Annotated[str, Option(metavar="NAME", help="The harness that calls.")],
) -> None:
    """Answer a harness's hook, given its event as JSON on standard input. `recall setup --hooks` installs them."""
    run_hook([name, "--harness", harness])


def pin(
    recall: Recall,
    ref: Annotated[str | None, Argument(metavar="[REF]", help="The session.")] = None,
    remove: Annotated[bool, Option(help="Unpin REF, or without one all of this project's pins.")] = False,
    only_list: Annotated[bool, Option("--list", help="Show this project's pins.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Put a past session's brief into this project's new sessions, through the start hook."""
    if only_list and (ref is not None or remove):
        raise UsageError("--list takes neither a REF nor --remove")
    pins = Pins(recall, read_config(os.environ), os.getcwd())
    if remove:
        done = [f"Unpinned {removed}." for removed in pins.remove(ref)]
    else:
        done = [] if ref is None else [f"Pinned {pins.add(ref)}."]
    found = pins.describe()
    if found.results and not remove:
        found.warnings.extend(missing_start_hook(os.environ))
    lines = [f"{item.ref}  {item.name or '(missing: nothing is injected)'}" for item in found.results]
    report(found, as_json, "\n".join(done or lines) or "This project has no pins.")
