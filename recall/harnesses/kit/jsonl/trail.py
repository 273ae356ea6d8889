"""Follow which turns of a transcript stand by themselves: those after which no line refers to anything before them."""

from collections.abc import Callable

from msgspec import Struct

from recall.harnesses.kit.edits import Edit, Files
from recall.harnesses.kit.records import RecordReader
from recall.model.changes import FileChange
from recall.model.session import TranscriptEntry


class Mark(Struct, frozen=True):
    """A prompt, and how much was read before it."""

    offset: int
    prompt: TranscriptEntry
    calls: int
    models: int
    tally: tuple[int, int]  # of the records
    state: object


class Trail:
    def __init__(self, records: RecordReader) -> None:
        self.is_followed = False  # Most transcripts are too small to be worth it.
        self.marks: list[Mark] = []
        self.names: dict[str, int] = {}  # the offset of the line that first had each
        self.asked: list[str] = []  # names that may have been told before this reading began
        self._records = records

    def uses(self, name: str) -> None:
        """The current line has this id, or refers to it."""
        if self.is_followed:
            self.needs(name)
            self.tells(name)

    def tells(self, name: str) -> None:
        """The current line says something of this name, whatever was said before."""
        if self.is_followed:
            self.names.setdefault(name, self._records.offset)

    def needs(self, name: str) -> None:
        """What the current line means depends on what was told of this name, if anything."""
        if not self.marks:
            return  # There is nothing to spoil.
        self.asked.append(name)
        offset = self.names.get(name)
        while offset is not None and self.marks and self.marks[-1].offset > offset:
            self.marks.pop()

    def links(self, name: str, parent: str | None) -> None:
        """The current line is one of a `LineTree`."""
        if parent is None:
            self.looks_back()
        elif parent:
            self.uses(parent)
        if name:
            self.uses(name)

    def looks_back(self) -> None:
        """The current line may change or depend on anything before it, as a rewind does."""
        self.marks.clear()


class FollowedFiles(Files):
    """An edit depends on what earlier turns showed of the whole file."""

    def __init__(self, trail: Trail) -> None:
        super().__init__()
        self._trail = trail

    def saw(self, path: str, content: Callable[[], str | None]) -> None:
        self._trail.tells(path)
        super().saw(path, content)

    def glimpsed(self, path: str, fits: Callable[[str], bool]) -> None:
        self._trail.tells(path)
        super().glimpsed(path, fits)

    def left(self, path: str) -> str | None:
        self._trail.needs(path)
        return super().left(path)

    def keeping_crlf(self, path: str, edit: Edit) -> Edit:
        self._trail.needs(path)
        return super().keeping_crlf(path, edit)

    def describe(self, edit: Edit, *, applied: bool) -> tuple[str, FileChange]:
        if applied:
            self._trail.needs(edit.path)
        described = super().describe(edit, applied=applied)
        target = edit.moved_to or edit.path
        if super().left(target) is not None:
            self._trail.tells(target)
        return described
