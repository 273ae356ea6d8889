"""Lists of sessions, and outlines, as text."""

import os

from recall.cli.render.fitting import clipped, folded, packed, room
from recall.cli.render.output import say
from recall.cli.render.search import left_out_text, no_sessions_yet
from recall.cli.render.style import dimmed, heading_of, shown_prose, styled
from recall.model.options import OTHER_PROJECTS
from recall.model.results import Session, SessionList
from recall.reports.labels import project_label
from recall.reports.outline import Outline, OutlineNode
from recall.text.dates import local_time
from recall.text.terminal import counted, one_line

_COMMITS_LISTED = 3


def dollars_text(dollars: float, recorded: float | None, *, partial: bool) -> str:
    """`~` marks an estimate, and `+` a sum that leaves something out."""
    decimals = 4 if 0 < dollars < 0.1 else 2
    figure = "<$0.0001" if 0 < dollars < 0.00005 else f"${dollars:,.{decimals}f}"
    return ("" if dollars == recorded else "~") + figure + ("+" if partial else "")


def _cost_of(session: Session) -> str:
    words = []
    if isinstance(session.estimated_cost, float):
        words.append(dollars_text(session.estimated_cost, session.cost, partial=bool(session.unpriced_models)))
        if session.cost_in_parent:
            words.append("of its parent's cost")
    if session.unpriced_models:
        words.append(f"(no price for {one_line(', '.join(session.unpriced_models), 100)})")
    return " ".join(words)


def facts_of(session: Session) -> str:
    when = local_time(session.updated_at, "%Y-%m-%d %H:%M")
    facts = [when, project_label(session), counted(session.turns, "turn"), _cost_of(session), session.ref]
    return " · ".join(filter(None, facts))


def commit_lines(session: Session, most: int, width: int | None = None) -> list[str]:
    """The latest, each with the cite of the command that made it."""
    lines = []
    for commit in session.commits[-most:]:
        cite = f" [{commit.cite}]"
        lines.append(clipped(f"commit {commit.hash} {one_line(commit.subject, 100)}", width, beside=cite) + cite)
    if earlier := len(session.commits) - len(lines):
        lines.insert(0, f"{counted(earlier, 'earlier commit')}: recall show {session.ref} --json")
    return lines


def _print_family(session: Session, children: dict[str | None, list[Session]], depth: int = 0) -> None:
    if depth:
        width = room(3 * depth + 2)
        about = f" · subagent · {session.ref}"
        print(f"{'   ' * depth}└ {clipped(shown_prose(session.name, 80), width, beside=about)}{styled(about, 'dim')}")
        for line in commit_lines(session, _COMMITS_LISTED, width):
            print(f"{'   ' * depth}  {styled(line, 'dim')}")
    else:
        lists = {"files": [os.path.basename(path) for path in session.top_files], "tools": session.top_tools}
        used = [one_line(f"{label}: {', '.join(names)}") for label, names in lists.items() if names]
        digest = f"(generated) {session.generated_summary}" if session.generated_summary else session.digest
        width = room(3)
        lines = dimmed(packed(facts_of(session).split(" · "), width))
        lines += folded(shown_prose(digest, 200), width, most=2)
        lines += dimmed([clipped(line, width) for line in packed(used, width)])
        lines += dimmed(commit_lines(session, _COMMITS_LISTED, width))
        print("\n   ".join([heading_of(session, width=room()), *lines]))
    for child in children.pop(session.session_id, []):
        _print_family(child, children, depth + 1)


def print_sessions(found: SessionList, offset: int) -> None:
    """Subagents fold under their parent, where it is listed too."""
    listed = {session.session_id for session in found.results}
    children: dict[str | None, list[Session]] = {}
    for session in found.results:
        folded = session.relation == "subagent" and session.parent_id in listed - {session.session_id}
        children.setdefault(session.parent_id if folded else None, []).append(session)
    for session in children.pop(None, []):
        _print_family(session, children)
    if found.next_offset:
        say(f"More: --offset {found.next_offset}")
    if not found.results and found.left_out:
        widen = " Add --all-projects to widen." if OTHER_PROJECTS in found.left_out else ""
        say(f"No sessions. Left out: {left_out_text(found.left_out)}.{widen}")
    elif not found.results:
        say("No more sessions." if offset else no_sessions_yet())


def _print_nodes(nodes: list[OutlineNode], depth: int) -> None:
    for node in nodes:
        is_one_turn = node.first_turn == node.last_turn
        turns = f"turn {node.first_turn}" if is_one_turn else f"turns {node.first_turn}-{node.last_turn}"
        keywords = styled(f"  [{', '.join(node.keywords)}]", "dim") if node.keywords else ""
        print(f"{'  ' * depth}{styled(node.range, 'name')} {styled(turns, 'dim')}  {node.line}{keywords}")
        _print_nodes(node.children, depth + 1)


def print_outline(outline: Outline) -> None:
    print(f"{heading_of(outline.session)}\n{styled(facts_of(outline.session), 'dim')}")
    _print_nodes(outline.nodes, 0)
    print(styled("Zoom in: recall show RANGE --outline · Read: recall show RANGE", "dim"))
