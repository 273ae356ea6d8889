"""A page of a session: rendered and paged on a terminal, plain in a pipe, or as Markdown."""

import re
import sys

from recall.cli.render.output import say, use_colour
from recall.cli.render.sessions import commit_lines, facts_of
from recall.cli.render.style import heading_of
from recall.model.results import Entry, SessionPage
from recall.system.programs import show_in_pager
from recall.system.shell import pasteable
from recall.text.dates import local_time
from recall.text.terminal import one_line, printable

_PROSE = ("user", "assistant", "summary", "reasoning", "plan")
_COMMITS_LISTED = 30
_COLOURS = {
    "user": "bold blue",
    "assistant": "bold green",
    "error": "bold red",
    "summary": "bold magenta",
    "plan": "bold cyan",
}
_LANGUAGES = {"command": "sh", "patch": "diff"}


def _label(entry: Entry) -> str:
    flags = {"abandoned": entry.abandoned, "copied": entry.copied}
    when = [local_time(entry.at, "%Y-%m-%d %H:%M")] if entry.at and entry.kind == "user" else []
    labels = [label for label, applies in flags.items() if applies]
    return " · ".join([f"{entry.seq} {entry.kind}", *when, *_outcome(entry), *labels])


def _outcome(entry: Entry) -> list[str]:
    """A command that failed needs no label, since its error follows."""
    labels = []
    if entry.path:
        target = f" to {entry.moved_to}" if entry.moved_to else ""
        labels.append(one_line(f"{entry.action} {entry.path}{target}"))
    if entry.kind == "plan" and entry.status:
        labels.append(entry.status)
    if entry.kind in ("file", "patch") and entry.status == "failed":
        labels.append("not applied")
    return labels


def _with_prompt(entry: Entry) -> str:
    return f"$ {entry.text}" if entry.kind == "command" else entry.text


def _ways_on(page: SessionPage, deep: bool) -> list[str]:
    extra = " --deep" if deep else ""
    ways = [
        f"{label}: recall show {page.session.ref} --from {seq}{extra}"
        for label, seq in (("Earlier", page.previous), ("Next", page.next))
        if seq is not None
    ]
    if cut := next((entry for entry in page.entries if entry.truncated), None):
        ways.append(f"A cut entry in full: recall show {cut.cite} --context 0 --all{extra}")
    return ways + ([f"Resume: {pasteable(page.session.resume)}"] if page.session.resume else [])


def _rendered(page: SessionPage) -> str:
    from rich.console import Console, RenderableType
    from rich.padding import Padding
    from rich.panel import Panel
    from rich.syntax import Syntax
    from rich.text import Text

    from recall.cli.render.markdown import for_terminal

    console = Console(color_system="auto" if use_colour() else None, highlight=False, markup=False, emoji=False)
    with console.capture() as captured:
        for entry in page.entries:
            text = printable(_with_prompt(entry))
            body: RenderableType = Text(text, "dim" if entry.kind in ("output", "reasoning") else "")
            if entry.kind in ("assistant", "summary", "plan"):
                body = for_terminal(text)
            elif entry.kind in _LANGUAGES:
                body = Syntax(text, _LANGUAGES[entry.kind], theme="ansi_dark", word_wrap=True)
            elif entry.kind == "error":
                body = Panel(body, border_style="red", expand=False)
            gap = "\n" if entry.kind in _PROSE else ""
            console.print(Text(gap + _label(entry), _COLOURS.get(entry.kind, "dim")))
            console.print(Padding(body, (0, 0, 0, 2), expand=False))
    return captured.get()


def print_page(page: SessionPage, *, deep: bool) -> None:
    head = f"{heading_of(page.session)}\n{facts_of(page.session)}\n"
    head += "".join(f"{printable(line)}\n" for line in commit_lines(page.session, _COMMITS_LISTED))
    foot = "".join(f"\n{printable(line)}" for line in _ways_on(page, deep)) + "\n"
    if sys.stdout.isatty():
        show_in_pager(head + _rendered(page) + foot)
    else:
        body = "".join(f"\n[{_label(entry)}]\n{_with_prompt(entry)}\n" for entry in page.entries)
        sys.stdout.write(head + printable(body) + foot)


def _fenced(entry: Entry) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", printable(entry.text)))])
    return f"{fence}{_LANGUAGES.get(entry.kind, 'text')}\n{entry.text.rstrip()}\n{fence}"


def _task_list(todos: str) -> str:
    """Markdown has boxes only for done and not done."""
    listed = re.sub(r"(?m)^\[>\] (.*)", r"[ ] \1 (in progress)", todos)
    listed = re.sub(r"(?m)^\[-\] (.*)", r"[ ] \1 (cancelled)", listed)
    return re.sub(r"(?m)^\[", "- [", listed)


def print_markdown(page: SessionPage) -> None:
    from recall.cli.render.markdown import self_contained

    say(f"# {one_line(page.session.name)}\n\n{page.session.program or page.session.harness} · {facts_of(page.session)}")
    if page.session.commits:
        say("\n" + "\n".join(f"- commit `{one.hash}` {one_line(one.subject)}" for one in page.session.commits))
    for entry in page.entries:
        if entry.kind == "todo":
            say(f"\n**{_label(entry)}**\n\n{_task_list(entry.text)}")
        elif entry.kind in _PROSE:
            say(f"\n## {_label(entry)}\n\n{self_contained(printable(entry.text)) or _fenced(entry)}")
        else:
            say(f"\n**{_label(entry)}**\n\n{_fenced(entry)}")
    if page.next is not None:
        say(f"\nContinues at `recall show {page.session.ref} --markdown --from {page.next}`.")
