"""`sessions`, `show` and `resume`. Each docstring is the command's help."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from recall.api import Recall
from recall.cli.parsing.parameters import Filters, JsonFlag
from recall.cli.render.output import report, say, tell
from recall.cli.render.pages import print_markdown, print_page
from recall.cli.render.sessions import print_outline, print_sessions
from recall.errors import RecallError, UsageError
from recall.system.programs import replace_process
from recall.system.shell import pasteable


def sessions(
    recall: Recall,
    filters: Filters,
    sort: Annotated[str, Option(metavar="BY", help="newest, oldest, tokens, cost, estimate or length.")] = "newest",
    limit: Annotated[int, Option(metavar="N", help="Sessions to list.")] = 20,
    offset: Annotated[int, Option(metavar="N", help="Skip this many.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """List sessions, newest first."""
    found = recall.sessions(sort=sort.lower(), limit=limit, offset=offset, **filters)
    report(found, as_json, partial(print_sessions, offset=offset))


def _refuse(mode: str, **given: object) -> None:
    for name, value in given.items():
        if value is not None and value is not False:
            raise UsageError(f"--{name.rstrip('_')} does not apply to {mode}")


def show(
    recall: Recall,
    id: Annotated[
        str, Argument(metavar="ID", help="A memory's id; a session's REF; a cite REF:SEQ; or a range REF:A-B.")
    ],
    start: Annotated[int | None, Option("--from", metavar="SEQ", help="Start the page at this entry.")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Entries on the page. Default: 40.")] = None,
    everything: Annotated[bool, Option("--all", help="Every entry, uncut.")] = False,
    context: Annotated[int | None, Option(metavar="N", help="Entries before and after a cite. Default: 3.")] = None,
    query: Annotated[
        str | None, Option(metavar="TEXT", help="Where a long entry is cut, keep the part that matches this.")
    ] = None,
    deep: Annotated[bool, Option(help="Add tool output, reasoning and patches.")] = False,
    markdown: Annotated[bool, Option(help="Export as Markdown: all of it, unless a page is asked for.")] = False,
    outline: Annotated[bool, Option(help="Show ranges of turns.")] = False,
    depth: Annotated[int | None, Option(metavar="N", help="Levels of the outline to open. Default: 1.")] = None,
    brief: Annotated[bool, Option(help="Show what was asked, done and left open.")] = False,
    budget: Annotated[int | None, Option(metavar="N", help="Characters for the brief. Default: 2000.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Read a session or a memory."""
    paging = {
        "from_": start,
        "limit": limit,
        "all": everything,
        "context": context,
        "query": query,
        "deep": deep,
        "markdown": markdown,
    }
    if id.startswith("m_"):
        from recall.cli.commands.memories import show_memory

        _refuse("a memory", **paging, outline=outline, depth=depth, brief=brief, budget=budget)
        show_memory(recall, id, as_json)
    elif brief:
        _refuse("--brief", **paging, outline=outline, depth=depth)
        summary = recall.brief(id, budget=2000 if budget is None else budget)
        report(summary, as_json, summary.text)
    elif outline:
        _refuse("--outline", **paging, budget=budget)
        report(recall.outline(id, depth=1 if depth is None else depth), as_json, print_outline)
    else:
        is_cite = ":" in id and id.rpartition(":")[2].isdigit()
        _refuse("a page: add --outline", depth=depth)
        _refuse("a page: add --brief", budget=budget)
        _refuse("a session: give a cite, such as REF:14", context=context if not is_cite else None)
        _refuse("a cite: use --context, or REF --from SEQ", limit=limit if is_cite and start is None else None)
        _refuse("--json", markdown=markdown and as_json)
        whole = everything or (markdown and start is None and limit is None and context is None and ":" not in id)
        page = recall.show(id, start=start, limit=limit, everything=whole, context=context, deep=deep, query=query)
        report(page, as_json, print_markdown if markdown else partial(print_page, deep=deep))


def resume(
    recall: Recall,
    ref: Annotated[
        str | None, Argument(metavar="[REF]", help="The session, or your name for it. Default: this project's newest.")
    ] = None,
    passed: Annotated[list[str] | None, Argument(metavar="[-- ARGS]", help="Arguments for the harness.")] = None,
    only_print: Annotated[bool, Option("--print", help="Only print the command line.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Reopen a session in its harness, in its folder."""
    arguments = list(passed or ())
    if ref and ref.startswith("-"):  # `recall resume -- --model x` names no session.
        arguments.insert(0, ref)
        ref = None
    plan = recall.resume(ref, arguments=arguments)
    if as_json or only_print:
        report(plan, as_json, lambda _: say(pasteable(plan.session.resume)), with_warnings=False)
        if plan.obstacle and not as_json:
            tell(f"warning: {plan.obstacle}")
    elif plan.obstacle:
        raise RecallError("not_resumable", f"cannot resume {plan.session.ref}: {plan.obstacle}")
    else:
        replace_process(plan.launch)
