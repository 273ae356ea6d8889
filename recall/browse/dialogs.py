"""The picker of a filter's value, and the page of keys and warnings."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from recall.api import Recall
from recall.browse.background import JobRunner
from recall.browse.filters import FILTER_KEYS, Choice, Values
from recall.browse.rows import NOTICE, QUIET
from recall.browse.text_field import TextField
from recall.errors import RecallError
from recall.text.terminal import one_line, printable

_KEYS = {
    "up, down": "select a result",
    "pgup, pgdn": "scroll the preview",
    "enter": "resume the session, in its harness and folder",
    "ctrl+o": "show the session's diff, or its conversation again",
    "ctrl+y": "copy the cite, or a memory's id",
    "ctrl+r": "copy the resume line, or a memory's text",
    **{spec.key: f"filter by {name}" for name, spec in FILTER_KEYS.items()},
    "ctrl+l": "look for new sessions",
    "ctrl+u": "clear the query",
    "esc, ctrl+c": "quit",
}


class Picker(ModalScreen[Values | None]):
    """Typing narrows the choices. Text that matches none is taken as the value."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
    ]

    def __init__(self, recall: Recall, name: str) -> None:
        super().__init__(name=name)
        self._recall = recall
        self._filter = FILTER_KEYS[name]
        self.jobs = JobRunner(self)
        self._input = TextField(f"Pick or type: {self._filter.example}")
        self._options = OptionList(markup=False, compact=True)
        self._options.can_focus = False
        self._choices: list[Choice] = []
        self._shown: list[Choice] = []
        self._submitted = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = self.name
            yield self._input
            yield self._options

    def on_mount(self) -> None:
        self.jobs.submit(partial(self._filter.choices, self._recall), self._offer)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._narrow()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self._submitted = True
        if not self.jobs.busy:
            self._take_highlighted()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._shown[event.option_index].values)

    def action_move(self, steps: int) -> None:
        if self._shown:
            self._options.highlighted = ((self._options.highlighted or 0) + steps) % len(self._shown)

    def _take_highlighted(self) -> None:
        self.dismiss(self._shown[self._options.highlighted or 0].values if self._shown else None)

    def _offer(self, choices: list[Choice] | RecallError) -> None:
        self._choices = [] if isinstance(choices, RecallError) else choices
        self._narrow()
        if self._submitted:
            self._take_highlighted()

    def _narrow(self) -> None:
        typed = self._input.value.strip()
        self._shown = [choice for choice in self._choices if typed.lower() in choice.label.lower()]
        if typed:
            self._shown.append(Choice(typed, self._filter.parse(typed), "as typed"))
        rows = [Text.assemble(one_line(choice.label, 200), (f"  {choice.note}", QUIET)) for choice in self._shown]
        self._options.set_options(rows)
        self._options.highlighted = 0


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,f1,enter", "dismiss")]

    def __init__(self, messages: Sequence[str]) -> None:
        super().__init__()
        self._messages = messages

    def compose(self) -> ComposeResult:
        keys = [Text.assemble((f"{key:13}", "bold"), what) for key, what in _KEYS.items()]
        messages = [Text(f"\n{printable(message)}", NOTICE) for message in self._messages]
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = "keys and messages" if messages else "keys"
            yield Static(Text("\n").join([*keys, *messages]), markup=False)
