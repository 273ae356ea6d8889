"""Expected failures, and warnings. Anything else that is raised is a bug and keeps its traceback."""

from msgspec import Struct


class RecallError(Exception):
    """A failure with a message for the user and a stable `type` for programs."""

    exit_code = 1

    def __init__(self, type: str, message: str) -> None:
        super().__init__(type, message)
        self.type = type
        self.message = message

    def __str__(self) -> str:
        return self.message


class UsageError(RecallError):
    """The request itself is wrong; nothing was done."""

    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__("usage", message)
        self.args = (message,)


class ModelError(RecallError):
    """A model is down, slow or wrong. Whatever needed it goes on without."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__("model_unavailable", message)
        self.status = status


class Notice(Struct, frozen=True, rename="camel", omit_defaults=True):
    """A warning: something was skipped or degraded, and the rest went on."""

    type: str
    message: str
    path: str | None = None
    memory_id: str | None = None
    conflict_paths: tuple[str, ...] = ()


def describe(error: OSError) -> str:
    """The cause in words, without Python's `[Errno 13]`."""
    return error.strerror or str(error)


def in_words(error: object) -> str:
    """A validation error, without the names of types."""
    text = str(error).replace("Expected", "expected").replace(" | null", "")
    names = {"int": "a whole number", "float": "a number", "str": "text", "bool": "true or false", "array": "a list"}
    for name, words in names.items():
        text = text.replace(f"`{name}`", words)
    return text
