"""Command lines for PowerShell, in a form that versions 5.1 and 7 both read."""

import re
from collections.abc import Iterable, Mapping, Sequence

# PowerShell splits an option at a dot or colon, takes `--` for itself, and reads `1e5` or `2kb` as a number.
_PLAIN = r"--?[A-Za-z][A-Za-z-]*|[A-Za-z][\w./:-]*|[0-9a-f]{8}-[\w-]+"
_CONTROL = r"[\x00-\x1f\x7f-\x9f]"
_SINGLE_QUOTES = "['\u2018-\u201b]"  # It takes typographic quotes for plain ones.
_SPECIAL_IN_DOUBLE_QUOTES = '[`$"\u201c-\u201e]'
_NAMED_CONTROLS = {"\n": "`n", "\t": "`t"}
CMD_SYNTAX = r'["%!^&|<>\x00-\x1f]'  # what cmd.exe may act on when it hands an argument to a batch file


def _string(text: str) -> str:
    if not re.search(_CONTROL, text):
        return "'" + re.sub(_SINGLE_QUOTES, r"\g<0>\g<0>", text) + "'"
    escaped = re.sub(_SPECIAL_IN_DOUBLE_QUOTES, r"`\g<0>", text)
    spelt = re.sub(_CONTROL, lambda found: _NAMED_CONTROLS.get(found[0], f"$([char]{ord(found[0])})"), escaped)
    return f'"{spelt}"'


def _word(text: str) -> str:
    return text if re.fullmatch(_PLAIN, text, re.ASCII) else _string(text)


def command_line(command: Iterable[str]) -> str:
    line = " ".join(map(_word, command))
    return f"& {line}" if line.startswith(("'", '"')) else line  # A quoted program alone would only be printed.


def assignments(variables: Mapping[str, str | None]) -> list[str]:
    return [f"$env:{name} = {'$null' if value is None else _string(value)}" for name, value in variables.items()]


def _guards(command: Sequence[str]) -> list[str]:
    """No quoting gets these arguments whole through a batch file, or a double quote through PowerShell before 7.3."""
    arguments = "".join(command[1:])
    guards = []
    if '"' in arguments:
        guards.append("if ($PSVersionTable.PSVersion -lt '7.3') { throw 'This line needs PowerShell 7.3' }")
    if re.search(CMD_SYNTAX, arguments):
        is_batch = f"(Get-Command {_word(command[0])}).Source -match '[.](cmd|bat)$'"
        guards.append(f"if ({is_batch}) {{ throw 'A batch file would run parts of this text' }}")
    return guards


def script_line(
    folder: str, variables: Mapping[str, str | None], command: Sequence[str], preparation: Sequence[str]
) -> str:
    line = command_line(command)
    if preparation:
        line = f"{command_line(preparation)}; if ($?) {{ {line} }}"
    if variables:  # They would otherwise stay set in the user's shell.
        names = ", ".join(f"$env:{name}" for name in variables)
        steps = "; ".join([*assignments(variables), line])
        line = f"$recallSaved = {names}; try {{ {steps} }} finally {{ {names} = $recallSaved }}"
    change_folder = [f"cd -LiteralPath {_word(folder)} -ErrorAction Stop"] if folder else []
    return "; ".join([*_guards(command), *change_folder, line])
