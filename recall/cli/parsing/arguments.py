"""Sort arguments into flags and words, accepting the Go tool's spellings: one dash, and `--switch=false`."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from recall.errors import UsageError

_TRUE = ("1", "t", "true")
_FALSE = ("0", "f", "false")


class Arguments(Struct, frozen=True):
    flags: list[tuple[str, str | None]]
    words: list[str]
    unknown: list[str]
    interleaved: bool  # A flag stood between two words.

    def canonical(self) -> list[str]:
        flags = [name if value is None else f"{name}={value}" for name, value in self.flags]
        return [*flags, *self.unknown, "--", *self.words]


def _looks_like_flag(name: str) -> bool:
    letters = name.removeprefix("-").removeprefix("-")
    return name.startswith("-") and letters[:1].isalpha() and letters.replace("-", "").isalnum()


def sort_arguments(arguments: Sequence[str], takes_value: Mapping[str, bool]) -> Arguments:
    flags: list[tuple[str, str | None]] = []
    words: list[str] = []
    unknown: list[str] = []
    flag_after_word = interleaved = False
    remaining = iter(arguments)
    for argument in remaining:
        typed, equals, value = argument.partition("=")
        if argument == "--":
            words += remaining
        elif not _looks_like_flag(typed):
            words.append(argument)
            interleaved |= flag_after_word
        elif name := next((name for name in (typed, "-" + typed, typed[1:]) if name in takes_value), None):
            flag_after_word = bool(words)
            if takes_value[name]:
                given = value if equals else next(remaining, None)
                if given is None:
                    raise UsageError(f"{name} needs a value")
                flags.append((name, given))
            elif not equals or value.lower() in _TRUE:
                flags.append((name, None))
            elif value.lower() in _FALSE:
                flags = [flag for flag in flags if flag[0] != name]
            else:
                raise UsageError(f"{name} is a switch: it takes true or false, not {value!r}")
        else:
            unknown.append(argument)
    return Arguments(flags, words, unknown, interleaved)
