"""A digest as text for the terminal, and as Markdown for a stand-up note."""

import re
from datetime import date

from recall.cli.render.output import say
from recall.cli.render.search import left_out_text
from recall.cli.render.style import styled
from recall.model.results import Quoted
from recall.reports.digest import Digest, DigestDay, DigestProject, DigestSession
from recall.system.paths import is_absolute
from recall.text.terminal import one_line

_WIDTH = 130
_MOST_LINES = 5
_MOST_COMMITS = 10
_MOST_FILES = 6


def _day_title(day: DigestDay) -> str:
    return f"{date.fromisoformat(day.date):%A} {day.date}"


def _project_title(project: DigestProject) -> str:
    """A key is shown without its host, and a folder whole."""
    key = one_line(project.project or "no folder")
    return key if is_absolute(key) else key.partition("/")[2] or key


def _ends(items: list[Quoted], most: int) -> list[Quoted]:
    """The first and the latest, with a line that has no cite for those between them."""
    if len(items) <= most + 1:
        return items
    return [items[0], Quoted(cite="", text=f"… {len(items) - most:,} more"), *items[1 - most :]]


def _sections(session: DigestSession) -> dict[str, list[Quoted]]:
    return {
        "asked": _ends(session.requests, _MOST_LINES),
        "result": [session.outcome] if session.outcome else [],
        "commit": _ends(session.commits, _MOST_COMMITS),
        "open": _ends(session.open, _MOST_LINES),
    }


def _file_list(paths: list[str]) -> str:
    more = len(paths) - _MOST_FILES
    return ", ".join(paths[:_MOST_FILES]) + (f" and {more:,} more" if more > 0 else "")


def _print_nothing(digest: Digest) -> None:
    if digest.left_out:
        widen = " Look further back with --since, such as --since 7d." if "dates" in digest.left_out else ""
        say(f"No work to report. Left out: {left_out_text(digest.left_out)}.{widen}")
    else:
        say("No work to report.")


def _print_session(session: DigestSession) -> None:
    name = styled(one_line(session.name, 80), "bold")
    print(f"    {styled(f'[{session.program or session.harness}]', 'name')} {name} {styled(f'· {session.ref}', 'dim')}")
    for label, items in _sections(session).items():
        for item in items:
            cite = styled(f" [{item.cite}]", "dim") if item.cite else ""
            print(f"      {styled(label.ljust(7), 'dim')} {one_line(item.text, _WIDTH)}{cite}")
    if session.files:
        print(f"      {styled('changed', 'dim')} {_file_list([file.text for file in session.files])}")


def print_digest(digest: Digest) -> None:
    if not digest.days:
        _print_nothing(digest)
    for number, day in enumerate(digest.days):
        print(("\n" if number else "") + styled(_day_title(day), "bold"))
        for project in day.projects:
            print(f"  {styled(_project_title(project), 'notice')}")
            for session in project.sessions:
                _print_session(session)


def _escaped(text: str) -> str:
    """Whole code spans stay, and nothing else can become markup. `snake_case` needs no escape."""
    return re.sub(r"(?<!`)(`[^`]+`)(?!`)|[\\`*<\[~]|(?<!\w)_|_(?!\w)", lambda found: found[1] or "\\" + found[0], text)


def _code(text: str) -> str:
    return _escaped(text) if "`" in text else f"`{text}`"


def _markdown_of(session: DigestSession) -> list[str]:
    name = one_line(session.name, 80)
    lines = [f"- **{_escaped(name)}** ({session.program or session.harness}, `{session.ref}`)"]
    for label, items in _sections(session).items():
        texts = [one_line(item.text, _WIDTH) for item in items]
        lines += [f"  - {label.capitalize()}: {_escaped(text)}" for text in texts if (label, text) != ("asked", name)]
    if session.files:
        lines.append(f"  - Changed: {_file_list([_code(file.text) for file in session.files])}")
    return lines


def print_digest_markdown(digest: Digest) -> None:
    blocks = []
    for day in digest.days:
        blocks.append(f"## {_day_title(day)}")
        for project in day.projects:
            blocks.append(f"### {_escaped(_project_title(project))}")
            blocks.append("\n".join(line for session in project.sessions for line in _markdown_of(session)))
    if blocks:
        say("\n\n".join(blocks))
    else:
        _print_nothing(digest)
