"""A line of input whose editing keys keep their place among the typed characters."""

from textual import events
from textual.binding import Binding
from textual.widgets import Input

_ACTIONS = {binding.key: binding.action for binding in Binding.make_bindings(Input.BINDINGS)}


class TextField(Input):
    """`Input` inserts a character at once but runs a binding later, so in a burst of keys, as over a slow
    connection, a backspace would delete a character that was typed after it.
    """

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder=placeholder, compact=True, select_on_focus=False)
        self.cursor_blink = False

    async def on_key(self, event: events.Key) -> None:
        if action := _ACTIONS.get(event.key):
            event.stop()
            await self.run_action(action)
