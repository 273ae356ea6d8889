"""Short words for a session, the same in every list."""

from recall.model.results import Session
from recall.text.terminal import one_line


def labels_of(session: Session) -> list[str]:
    flags = {"archived": session.archived, "expired": session.expired, f"on {session.machine}": session.machine}
    return [*filter(None, [session.relation]), *(label for label, applies in flags.items() if applies)]


def short_path(path: str, session: Session) -> str:
    """Relative to the session's folder, where it is inside it."""
    return one_line(path.removeprefix(f"{session.cwd}/") if session.cwd else path)


def project_label(session: Session) -> str:
    """`acme/shop` for a project, else the folder's name."""
    if session.project:
        return one_line(session.project.partition("/")[2] or session.project)
    return one_line((session.cwd or "").rstrip("/").rpartition("/")[2]) or "no folder"
