"""Finding the turns that a rewind left behind.

Parallel tool results branch the tree as well, so "off the last record's chain" would be wrong. A record is abandoned
only if it descends from a prompt whose place a later prompt or command took.
"""

from collections.abc import Iterator


class Tree:
    def __init__(self) -> None:
        self.nodes: dict[str, tuple[str | None, int]] = {}  # parent and first entry, in file order
        self._passed_through: dict[str, str | None] = {}
        self._prompt_after: dict[str | None, str] = {}
        self._replaced: set[str] = set()

    def pass_through(self, uuid: str, parent: str | None) -> None:
        """Note a record that is no step of the conversation: prompts on both sides of it are still siblings."""
        self._passed_through[uuid] = self._passed_through.get(parent or "", parent)

    def add_prompt(self, uuid: str, parent: str | None, *, typed: bool) -> None:
        """Note a prompt, or with `typed` off a built-in command, which can replace a prompt but not be replaced."""
        step = self._passed_through.get(parent or "", parent)
        if step in self._prompt_after:
            self._replaced.add(self._prompt_after.pop(step))
        if typed:
            self._prompt_after[step] = uuid

    def abandoned_spans(self) -> Iterator[tuple[int, int | None]]:
        if not self._replaced:
            return
        dead = set(self._replaced)
        ends = [*(start for _, start in self.nodes.values()), None][1:]
        for (uuid, (parent, start)), end in zip(self.nodes.items(), ends, strict=True):
            if uuid in dead or parent in dead:
                dead.add(uuid)
                yield start, end
