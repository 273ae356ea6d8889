"""The application: it joins the query, the filters, the list and the preview, and ends with the session to resume."""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal
from textual.widgets import Input, Static

from recall.api import Recall
from recall.browse.background import JobRunner, Refresher
from recall.browse.bars import KEY_BAR, filter_bar, message_bar, progress_text
from recall.browse.contents import FIRST_LIMITS, Contents, More, fetch_contents
from recall.browse.dialogs import Help, Picker
from recall.browse.filters import FILTER_KEYS, Values, current_project
from recall.browse.preview import Preview
from recall.browse.result_list import ResultList
from recall.browse.rows import FAILURE, NOTICE
from recall.browse.text_field import TextField
from recall.browse.theme import CSS, THEME
from recall.errors import Notice, RecallError
from recall.model.results import Session, SessionHit
from recall.reports.listing import Resume
from recall.system.clipboard import copy_to_desktop
from recall.system.shell import pasteable
from recall.text.terminal import one_line, printable

_SIDE_BY_SIDE_COLUMNS = 120
_RELIST_SECONDS = 2.0  # A long refresh shows what it has so far this often.
_STOP_SECONDS = 0.3


class Browser(App[str]):
    """`open_recall` takes `Recall`'s arguments."""

    TITLE = "recall"
    CSS = CSS
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "-stacked"), (_SIDE_BY_SIDE_COLUMNS, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", priority=True),
        Binding("escape", "quit"),
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "turn(-1)"),
        Binding("pagedown", "turn(1)"),
        Binding("ctrl+o", "toggle_changes"),
        Binding("ctrl+y", "copy_cite"),
        Binding("ctrl+r", "copy_resume_line"),
        Binding("ctrl+l", "refresh_index"),
        Binding("f1", "help"),
        *(Binding(spec.key, f"pick('{name}')") for name, spec in FILTER_KEYS.items()),
    ]

    def __init__(self, open_recall: Callable[..., Recall], query: str = "", filters: Values | None = None) -> None:
        super().__init__()
        self.register_theme(THEME)
        self.theme = THEME.name
        self.recall = open_recall(refresh=False)
        self._refresher = Refresher(open_recall)
        self._first_query = one_line(query)
        self._values = dict(filters or {})
        self._default_project = current_project(self.recall)
        self._limits = dict(FIRST_LIMITS)
        self._searching, self._refreshing, self._resuming, self._copying = (JobRunner(self) for _ in range(4))
        self._contents = Contents()
        self._listed_at = time.monotonic()
        self._new_question = True
        self._refresh_messages: list[str] = []
        self._retry_seconds = 1.0
        self._reply = Text()  # This answers the last key, and the next key clears it.
        self._input = TextField("Type to search")
        self._filter_bar = Static(id="filters")
        self._progress_bar = Static(id="progress")
        self._message_bar = Static(id="messages")
        self._results = ResultList()
        self._preview = Preview(self.recall)

    @property
    def working(self) -> bool:
        runners = (self._searching, self._refreshing, self._resuming, self._copying, self._preview.jobs)
        return any(runner.busy for runner in runners)

    def compose(self) -> ComposeResult:
        with Horizontal(id="query"):
            yield Static("> ", id="prompt")
            yield self._input
            yield self._progress_bar
        yield self._filter_bar
        with Container(id="panes"):
            yield self._results
            yield self._preview
        yield self._message_bar
        yield Static(KEY_BAR, id="keys")

    def on_mount(self) -> None:
        self._switch_interval = sys.getswitchinterval()
        sys.setswitchinterval(0.001)  # A keystroke needs the interpreter many times, and waits this long for each.
        self._input.insert_text_at_cursor(self._first_query)
        self._ask()
        self.action_refresh_index()
        self.set_interval(0.2, self._show_progress)

    def on_unmount(self) -> None:
        self._refresher.stop(_STOP_SECONDS)
        sys.setswitchinterval(self._switch_interval)

    def on_result_list_moved(self) -> None:
        self._preview.open(self._results.selected)

    def action_move(self, steps: int) -> None:
        self._say("")
        self._results.move(steps)

    def action_turn(self, pages: int) -> None:
        self._preview.turn(pages)

    def action_pick(self, name: str) -> None:
        def apply(chosen: Values | None) -> None:
            if chosen is not None:
                self._values = FILTER_KEYS[name].applied(self._values, chosen)
                self._ask()

        self.push_screen(Picker(self.recall, name), apply)

    def action_help(self) -> None:
        self.push_screen(Help([*filter(None, [self._reply.plain]), *self._contents.remarks, *self._warnings()]))

    def action_toggle_changes(self) -> None:
        self._preview.toggle_changes()

    def action_copy_cite(self) -> None:
        item = self._results.selected
        if isinstance(item, Session):
            self._copy(item.cite if isinstance(item, SessionHit) else item.ref)
        elif item is not None and not isinstance(item, More):
            self._copy(item.id)

    def action_copy_resume_line(self) -> None:
        item = self._results.selected
        if isinstance(item, Session) and item.resume:
            self._copy(printable(pasteable(item.resume)))
        elif isinstance(item, Session):
            self._resuming.submit(partial(self.recall.resume, item.ref), self._explain)
        elif item is not None and not isinstance(item, More):
            self._copy(printable(item.content))

    def action_refresh_index(self) -> None:
        if not self._refreshing.busy:
            self._refreshing.submit(self._refresher.run, self._refreshed)

    @on(Input.Changed)
    def _ask(self) -> None:
        """The query or a filter has changed."""
        self._limits = dict(FIRST_LIMITS)
        self._new_question = True
        self._filter_bar.update(filter_bar(self._values, self._default_project))
        self._say("")
        self._search()

    def _search(self) -> None:
        job = partial(fetch_contents, self.recall, self._input.value, self._values, dict(self._limits))
        self._searching.submit(job, self._show_contents)

    def _show_contents(self, contents: Contents | RecallError) -> None:
        self._contents = Contents(sessions_error=contents) if isinstance(contents, RecallError) else contents
        self._results.show(self._contents.sections, keep_place=not self._new_question)
        self._listed_at = time.monotonic()
        self._new_question = False
        self._show_messages()

    def _refreshed(self, warnings: list[Notice] | RecallError) -> None:
        failed = isinstance(warnings, RecallError)
        notices = [warnings] if isinstance(warnings, RecallError) else warnings
        self._refresh_messages = [notice.message for notice in notices]
        if any(notice.type == ("index_unavailable" if failed else "stale_index") for notice in notices):
            # Another recall may be at work, or the index may never be writable: try again, ever less often.
            self.set_timer(self._retry_seconds, self.action_refresh_index)
            self._retry_seconds *= 1.5
        self._show_progress()
        self._search()

    def _show_progress(self) -> None:
        text = progress_text(self._refresher.step) if self._refreshing.busy else Text()
        if text != self._progress_bar.content:
            self._progress_bar.update(text)
        if self._refreshing.busy and not self._searching.busy and time.monotonic() - self._listed_at > _RELIST_SECONDS:
            self._search()

    def _warnings(self) -> list[str]:
        messages = [*self._refresh_messages, *(notice.message for notice in self._contents.warnings)]
        return [f"warning: {message}" for message in dict.fromkeys(messages)]

    def _show_messages(self) -> None:
        first = self._reply
        if not first and (error := self._contents.sessions_error):
            building = error.type == "index_unavailable" and self._refreshing.busy
            notice = Text("Building the index. Sessions appear as they are read.", NOTICE)
            first = notice if building else Text(one_line(error.message), FAILURE)
        text = message_bar(first, self._contents.remarks, self._warnings())
        if text != self._message_bar.content:
            self._message_bar.update(text)
        self._message_bar.display = bool(text)

    def _say(self, message: str, style: str = NOTICE) -> None:
        self._reply = Text(one_line(message, 600), style)
        self._show_messages()

    def _copy(self, text: str) -> None:
        self.copy_to_clipboard(text)
        self._copying.submit(partial(copy_to_desktop, text), lambda _: None)
        self._say(f"Copied: {one_line(text, 300)}")

    @on(Input.Submitted)
    @on(ResultList.Chosen)
    def _choose(self) -> None:
        item = self._results.selected
        if isinstance(item, More):
            self._limits[item.section] = max(self._limits[item.section] * 4, 25)
            self._search()
        elif isinstance(item, Session):
            self._resuming.submit(partial(self.recall.resume, item.ref), self._resume)
        elif item is not None:
            self._say("A memory has nothing to resume. ctrl+r copies its text, and ctrl+y its id.")

    def _resume(self, plan: Resume | RecallError) -> None:
        if isinstance(plan, RecallError) or plan.obstacle:
            self._explain(plan)
        else:
            self.exit(plan.session.ref)

    def _explain(self, plan: Resume | RecallError) -> None:
        self._say(plan.message if isinstance(plan, RecallError) else f"Cannot resume: {plan.obstacle}", FAILURE)
