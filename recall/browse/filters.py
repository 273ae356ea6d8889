"""The three filters that have a key: how each reads, what it offers and what a choice changes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from recall.api import Recall
from recall.errors import RecallError
from recall.text.terminal import counted

Values = Mapping[str, Any]  # These are keyword arguments of `Recall.search`.


class Choice(NamedTuple):
    label: str
    values: Values
    note: str = ""


class FilterKey(NamedTuple):
    key: str
    fields: tuple[str, ...]
    example: str
    describe: Callable[[Values], str]  # It gives no text while the filter is not set.
    choices: Callable[[Recall], list[Choice]]
    parse: Callable[[str], Values]  # It reads typed text that is none of the choices.

    def applied(self, values: Values, chosen: Values) -> dict[str, Any]:
        return {**{name: value for name, value in values.items() if name not in self.fields}, **chosen}


def current_project(recall: Recall) -> str:
    """What a search covers when no filter says otherwise."""
    try:
        project = recall.memories.owner()
    except RecallError:
        return "all"
    return project.name if project else "all"


def _counts(recall: Recall, by: str) -> list[tuple[str, str]]:
    try:
        groups = recall.stats(by, all_projects=True).results
    except RecallError:  # There is no index yet, and the list says so.
        return []
    groups.sort(key=lambda group: (-group.sessions, group.key))
    return [(group.key, counted(group.sessions, "session")) for group in groups if group.key != "unknown"]


def _projects(recall: Recall) -> list[Choice]:
    here = current_project(recall)
    known = [Choice(name, {"project": name}, note) for name, note in _counts(recall, "project")]
    return [Choice("all", {"all_projects": True}), *([Choice(here, {}, "this one")] if here != "all" else []), *known]


def _harnesses(recall: Recall) -> list[Choice]:
    return [Choice("all", {}), *(Choice(name, {"harness": [name]}, note) for name, note in _counts(recall, "harness"))]


def _dates(_: Recall) -> list[Choice]:
    spans = {"last 24 hours": "24h", "last 7 days": "7d", "last 30 days": "30d", "last 90 days": "90d"}
    return [Choice("any", {}), *(Choice(label, {"since": since}) for label, since in spans.items())]


def _describe_project(values: Values) -> str:
    name = values.get("project") or values.get("path") or ("all" if values.get("all_projects") else "")
    return name.rstrip("/").rpartition("/")[2] or name


def _describe_dates(values: Values) -> str:
    if before := values.get("before"):
        return f"{values.get('since', '')}..{before}"
    return f"since {values['since']}" if values.get("since") else ""


def _parse_dates(text: str) -> Values:
    since, _, before = text.partition("..")
    return {name: bound.strip() for name, bound in (("since", since), ("before", before)) if bound.strip()}


FILTER_KEYS = {
    "project": FilterKey(
        "ctrl+p",
        ("project", "all_projects", "path"),
        "a name, key or path",
        _describe_project,
        _projects,
        lambda text: {"project": text},
    ),
    "harness": FilterKey(
        "ctrl+g",
        ("harness",),
        "one, or several with commas",
        lambda values: ",".join(values.get("harness", ())),
        _harnesses,
        lambda text: {"harness": [text]},
    ),
    "dates": FilterKey(
        "ctrl+t", ("since", "before"), "2w, yesterday, 2026-08-03..2026-08-09", _describe_dates, _dates, _parse_dates
    ),
}
