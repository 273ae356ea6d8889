"""`handoff`. The docstring is the command's help."""

from typing import Annotated

from typer import Argument, Option

from recall.api import Recall
from recall.cli.parsing.parameters import JsonFlag
from recall.cli.render.output import report, tell, warn
from recall.errors import RecallError
from recall.system.programs import replace_process
from recall.system.shell import launch_line, pasteable


def handoff(
    recall: Recall,
    ref: Annotated[str | None, Argument(metavar="[REF]", help="The session. Default: this project's newest.")] = None,
    to: Annotated[str | None, Option(metavar="HARNESS", help="Start this one. Without it, print the text.")] = None,
    budget: Annotated[int, Option(metavar="N", help="Characters for the whole text.", show_default=True)] = 6000,
    only_print: Annotated[bool, Option("--print", help="Only print the command line.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Carry on from a session in another agent, which is given its brief."""
    plan = recall.handoff(ref, to=to, budget=budget)
    if as_json or not plan.launch:
        report(plan, as_json, plan.text)
    elif only_print:
        # Within quotes every shell takes a line break as it is, and the text stays readable.
        lines = launch_line(plan.launch).split("\n")
        report(plan, as_json, "\n".join(map(pasteable, lines)))
        if plan.obstacle:
            tell(f"warning: {plan.obstacle}")
    elif plan.obstacle:
        raise RecallError("not_resumable", f"cannot hand off {plan.session.ref}: {plan.obstacle}")
    else:
        warn(plan.warnings)
        replace_process(plan.launch)
