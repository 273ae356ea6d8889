"""Tell a secret from what else is written in its place: a placeholder, a path, a label or code."""

import re
from collections.abc import Iterable

from recall.text.masking.rule import Match, Span, text_of

_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_PRONOUNCEABLE = r"(?i)(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3,24}|id|by|to|is|of|in|db|pwd|cfg|jwt|https?"
_PLACEHOLDER = (
    r"[<{\[(].*[>}\])]|<[\w%?|/ -]*|\$\(.*|.{0,12}%[sdv]\b.{0,12}"
    r"|.*(?:[$#%]\{|\$\(\w+[ )]|\{\{|\{[\w.]*\}|<[\w -]+>|%\(\w+\)s|\\\(|\*\*\*|…|•|\.\.\.).*"
    r"|(?:[\w.-]*[:=_-])?\$(?:[A-Z_][A-Z0-9_]*|[a-z_][a-zA-Z_]*\d?|\d|env:\w+)(?:\W.*)?|%\w+%|@\w+@|__\w+__|:[a-z_]+"
    r"|(?i:(?:.*[\W_])?(?:your|example|placeholder|redacted|dummy|fake|mock|here|change[_-]?me|replace)(?:[\W_].*)?)"
    r"|(?i:your[a-z]+|.*x{6}.*|x+|abcdefghijklmnopqrstuvwxyz)|\W+"
)
_NOT_A_CREDENTIAL = (
    r"(?:~|\.{1,2}|[A-Z]:)[/\\].*|/[a-z_.-]+\d?(?:/[\w.@-]+)+/?|[a-z][\w+]*://.*|(?:arn|urn|op|file|env|vault):.*"
    r"|[\w./-]+\.(?:pem|key|crt|p12|jks|json|ya?ml|txt|py|[jt]sx?|go|rs|md|html)(?::[\d:]+)?"
    r"|[\^~<>=v]*\d+(?:\.[\dx]+)+(?:[-+e][\w.-]+)?|\d{4}-\d\d-\d\d.*|\^.*\$|.*(?:\[\^|a-z|\\[wd][*+{]).*"
)
_STOCK_WORDS = (
    r"(?i)true|false|yes|no|on|off|none|null|nil|undefined|str|string|text|bool|boolean|required|optional|hidden"
    r"|default|empty|unset|enabled|disabled|include|omit|inherit|read|write|test|todo|value|prompt|stdin|unknown"
    r"|missing|invalid|wrong|masked|pass|passed|fail|failed|passw(?:or)?d|passwort|pwd|secret|token|key|foo|bar"
)
_EXPRESSION = r"[&*!@]{0,2}[A-Za-z_$][\w$]*(?:(?:[?!]?\.|::|->)[A-Za-z_$][\w$]*)*(?P<rest>[(\[<{].*|[!?]*[)\]}>:,;]*)"


def words_of(name: str) -> list[str]:
    return [piece.lower() for piece in re.findall(_PIECE, name)]


def _reads_as_words(pieces: list[str]) -> bool:
    words = [piece for piece in pieces if piece.isalpha()]
    noise = [word for word in words if not re.fullmatch(_PRONOUNCEABLE, word)]
    letters = len("".join(words))
    return len("".join(noise)) <= 0.3 * letters and (len(noise) < 2 or letters >= 3.5 * len(words))


def is_random(value: str) -> bool:
    """Whether it has a long stretch that does not read as words."""
    for run in re.findall(r"[A-Za-z0-9]{8,}", value[:200]):
        pieces = re.findall(_PIECE, run)
        if sum(map(str.isdigit, pieces)) >= 3:
            return True
        if (len(pieces) >= 4 or len(run) >= 16) and not _reads_as_words(pieces):
            return True
    return False


def is_stand_in(value: str) -> bool:
    """Whether it only shows where a secret goes, or where one is kept."""
    head = value[:300]
    return len(value) < 3 or any(re.fullmatch(kind, head) for kind in (_STOCK_WORDS, _PLACEHOLDER, _NOT_A_CREDENTIAL))


def is_code(value: str) -> bool:
    """Whether a value without quotes reads as a variable, a type or a call."""
    if value.startswith(("(", "!(", "[", "{", "<", "/", "\\", "|")) and not is_random(value):
        return True
    if re.search(r"\d!$", value):
        return False
    expression = re.fullmatch(_EXPRESSION, value[:300])
    if not expression or is_random(value[: expression.start("rest")]):
        return False
    return bool(expression["rest"].strip("!?") or re.search(r"[._$:>]|[A-Za-z\d][A-Z][a-z]{2}|^[&@]", value))


def has_digit_or_symbol(value: str) -> bool:
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#%^&*+~]", value))


def if_literal(match: Match) -> Iterable[Span]:
    """For a place that holds nothing but passwords."""
    if not is_stand_in(text_of(match, "secret")):
        yield match.span("secret")


def if_unlike_words(match: Match) -> Iterable[Span]:
    """For a place where an ordinary word may stand too."""
    value = text_of(match, "secret")
    is_quoted = bool(text_of(match, "quote"))
    if is_random(value) or (len(value) >= 6 and has_digit_or_symbol(value) and (is_quoted or not is_code(value))):
        yield from if_literal(match)


def if_random(match: Match) -> Iterable[Span]:
    if is_random(text_of(match, "secret")):
        yield from if_literal(match)


def password_before(match: Match) -> Iterable[Span]:
    """For `user:password` straight before the match."""
    window = match.string[max(match.start() - 100, 0) : match.start()]
    login = re.search(rb"""\w:([^\s:"'`]+)\Z""", window)
    if login and not is_stand_in(login[1].decode(errors="replace")):
        yield match.start() - len(login[1]), match.start()
