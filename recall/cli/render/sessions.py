"""Lists of sessions, and outlines, as text."""

import os

from recall.cli.render.output import warn
from recall.cli.render.style import heading_of, styled
from recall.model.results import Session
from recall.reports.labels import place_of
from recall.reports.outline import Outline, OutlineNode
from recall.text.dates import local_time
from recall.text.terminal import counted, one_line


def facts_of(session: Session) -> str:
    when = local_time(session.updated_at, "%Y-%m-%d %H:%M")
    return f"{when} · {place_of(session)} · {counted(session.turns, 'turn')} · {session.ref}"


def _print_family(session: Session, children: dict[str | None, list[Session]], depth: int = 0) -> None:
    if depth:
        print(f"{'   ' * depth}└ {one_line(session.name, 80)} {styled(f'· subagent · {session.ref}', 'dim')}")
    else:
        lists = {"files": [os.path.basename(path) for path in session.top_files], "tools": session.top_tools}
        used = " · ".join(f"{label}: {', '.join(names)}" for label, names in lists.items() if names)
        digest = f"(generated) {session.generated_summary}" if session.generated_summary else session.digest
        lines = [styled(facts_of(session), "dim"), one_line(digest, 200), styled(one_line(used), "dim")]
        print("\n   ".join([heading_of(session), *filter(None, lines)]))
    for child in children.pop(session.session_id, []):
        _print_family(child, children, depth + 1)


def print_sessions(sessions: list[Session]) -> None:
    """Subagents fold under their parent, where it is listed too."""
    listed = {session.session_id for session in sessions}
    children: dict[str | None, list[Session]] = {}
    for session in sessions:
        folded = session.relation == "subagent" and session.parent_id in listed - {session.session_id}
        children.setdefault(session.parent_id if folded else None, []).append(session)
    for session in children.pop(None, []):
        _print_family(session, children)


def _print_nodes(nodes: list[OutlineNode], depth: int) -> None:
    for node in nodes:
        turns = (
            f"turn {node.first_turn}"
            if node.first_turn == node.last_turn
            else f"turns {node.first_turn}-{node.last_turn}"
        )
        keywords = styled(f"  [{', '.join(node.keywords)}]", "dim") if node.keywords else ""
        print(f"{'  ' * depth}{styled(node.range, 'name')} {styled(turns, 'dim')}  {node.line}{keywords}")
        _print_nodes(node.children, depth + 1)


def print_outline(outline: Outline) -> None:
    warn(outline.warnings)
    print(f"{heading_of(outline.session)}\n{styled(facts_of(outline.session), 'dim')}")
    _print_nodes(outline.nodes, 0)
    print(styled("Zoom in: recall show RANGE --outline · Read: recall show RANGE", "dim"))
