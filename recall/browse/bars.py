"""The single lines around the panes: filters, progress, messages and keys."""

from collections.abc import Sequence

from rich.text import Text

from recall.browse.background import Step
from recall.browse.filters import FILTER_KEYS, Values
from recall.browse.rows import NAME, NOTICE, QUIET
from recall.model.options import flag_name
from recall.text.terminal import one_line

_KEYS = {"enter": "resume", "^o": "diff", "^y": "copy cite", "^r": "copy resume line", "f1": "help", "esc": "quit"}
KEY_BAR = Text("  ").join(Text.assemble((key, "bold"), (f" {what}", QUIET)) for key, what in _KEYS.items())
_BAR_CELLS = 12


def filter_bar(values: Values, default_project: str) -> Text:
    defaults = {"project": default_project, "harness": "all", "dates": "any"}
    parts = []
    for name, spec in FILTER_KEYS.items():
        chosen = spec.describe(values)
        value = (one_line(chosen or defaults[name], 24), f"bold {NAME}" if chosen else "")
        parts.append(Text.assemble((spec.key.replace("ctrl+", "^"), "bold"), (f" {name}: ", QUIET), value))
    keyed = {field for spec in FILTER_KEYS.values() for field in spec.fields}
    parts += [Text(flag_name(field), f"bold {NAME}") for field in values if field not in keyed]
    return Text("   ").join(parts)


def progress_text(step: Step | None) -> Text:
    if step is None or not step.total:
        return Text("refreshing…", QUIET)
    filled = _BAR_CELLS * step.done // step.total
    bar = Text.assemble(("━" * filled, NAME), ("─" * (_BAR_CELLS - filled), QUIET))
    return Text.assemble(f"{step.label} ", bar, f" {step.done:,}/{step.total:,}")


def message_bar(first: Text, remarks: Sequence[str], warnings: Sequence[str]) -> Text:
    """Remarks and warnings get a line each, to leave room for results. The help page has them whole."""
    lines = [first] if first else []
    if remarks:
        lines.append(Text(one_line(" ".join(remarks), 160), NOTICE))
    if warnings:
        rest = f" (f1 shows all {len(warnings)})" if len(warnings) > 1 else " (f1)"
        shown = one_line(warnings[0], 78 - len(rest))
        lines.append(Text(shown + (rest if len(warnings) > 1 or shown != warnings[0] else ""), NOTICE))
    return Text("\n").join(lines)
