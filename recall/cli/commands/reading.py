"""`sessions`, `show` and `resume`. Each docstring is the command's help."""

import os
import sys
from typing import Annotated

from typer import Argument, Option

from recall.api import Recall
from recall.cli.parsing.parameters import Filters, JsonFlag
from recall.cli.render.output import print_json, say, tell, warn
from recall.cli.render.search import left_out_text, no_sessions_yet, resume_line
from recall.cli.render.sessions import print_outline, print_sessions
from recall.errors import RecallError, UsageError


def sessions(
    recall: Recall,
    filters: Filters,
    sort: Annotated[str, Option(metavar="BY", help="newest, oldest, tokens, cost or length.")] = "newest",
    limit: Annotated[int, Option(metavar="N", help="Sessions to list.")] = 20,
    offset: Annotated[int, Option(metavar="N", help="Skip this many.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """List sessions, newest first."""
    found = recall.sessions(sort=sort.lower(), limit=limit, offset=offset, **filters)
    if as_json:
        return print_json(found)
    warn(found.warnings)
    print_sessions(found.results)
    if found.next_offset:
        say(f"More: --offset {found.next_offset}")
    if not found.results and found.left_out:
        widen = " Add --all-projects to widen." if "otherProjects" in found.left_out else ""
        say(f"No sessions. Left out: {left_out_text(found.left_out)}.{widen}")
    elif not found.results:
        say("No more sessions." if offset else no_sessions_yet())
    return None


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
    deep: Annotated[bool, Option("--deep", help="Add tool output, reasoning and patches from the transcript.")] = False,
    markdown: Annotated[
        bool, Option("--markdown", help="Export as Markdown: all of it, unless a page is asked for.")
    ] = False,
    outline: Annotated[bool, Option("--outline", help="Show ranges of turns.")] = False,
    depth: Annotated[int | None, Option(metavar="N", help="Levels of the outline to open. Default: 1.")] = None,
    brief: Annotated[bool, Option("--brief", help="Show goal, outcome, files, commands and errors.")] = False,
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
        if as_json:
            return print_json(summary)
        warn(summary.warnings)
        say(summary.text)
    elif outline:
        _refuse("--outline", **paging, budget=budget)
        ranges = recall.outline(id, depth=1 if depth is None else depth)
        (print_json if as_json else print_outline)(ranges)
    else:
        is_cite = ":" in id and id.rpartition(":")[2].isdigit()
        _refuse("a page: add --outline", depth=depth)
        _refuse("a page: add --brief", budget=budget)
        _refuse("a session: give a cite, such as REF:14", context=context if not is_cite else None)
        _refuse("a cite: use --context, or REF --from SEQ", limit=limit if is_cite and start is None else None)
        _refuse("--json", markdown=markdown and as_json)
        whole = everything or (markdown and start is None and limit is None and context is None and ":" not in id)
        page = recall.show(id, start=start, limit=limit, everything=whole, context=context, deep=deep, query=query)
        if as_json:
            return print_json(page)
        from recall.cli.render.pages import print_markdown, print_page

        warn(page.warnings)
        print_markdown(page) if markdown else print_page(page, deep=deep)
    return None


def resume(
    recall: Recall,
    ref: Annotated[str | None, Argument(metavar="[REF]", help="The session. Default: this project's newest.")] = None,
    only_print: Annotated[bool, Option("--print", help="Only print the command line.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Reopen a session in its harness, in its folder."""
    plan = recall.resume(ref)
    if as_json:
        print_json(plan)
    elif only_print:
        say(resume_line(plan.session.resume))
        if plan.obstacle:
            tell(f"warning: {plan.obstacle}")
    elif plan.obstacle:
        raise RecallError("not_resumable", f"cannot resume {plan.session.ref}: {plan.obstacle}")
    else:
        import shutil

        program = os.path.abspath(shutil.which(plan.command[0]) or plan.command[0])
        os.chdir(plan.session.cwd or ".")
        sys.stdout.flush()
        os.execve(program, plan.command, {**os.environ, "PWD": plan.session.cwd or os.getcwd()})
