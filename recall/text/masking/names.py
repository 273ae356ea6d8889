"""Judge a value by the name that it is given. The more telling the name, the less the value must show."""

import re
import string
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache

from recall.text.masking.rule import Match, Span, line_before, text_of
from recall.text.masking.values import has_digit_or_symbol, is_code, is_random, is_stand_in, words_of


class _Holds(Enum):
    NOTHING = "nothing"
    MAYBE = "something that is secret only if it is long and random"
    TOKEN = "something that a machine made"
    PASSWORD = "something that a person may have chosen"


_PASSWORD = r"\w*(?:passw(?:or)?d|passphrase|secret)|(?:require|store|key|db|ssh|user|root)pass|pass|pwd?|psk"
_TOKEN = r"\w*token|(?:api|app|access|secret|priv|private|auth|master|license)key|credentials?|creds|masterauth"
_MAYBE = r"keys?|tokens|secrets|passwords|auth|salt|signature"
_SECRET_KEY = (
    r"api|app|secret|access|private|encryption|signing|master|auth|account|license|role|preshared|subscription"
)
_OPEN_KEY = (
    r"public|pub|publishable|cache|primary|foreign|partition|sort|row|idempotency|object|s|site|host|gpg|dedupe?"
    r"|session|page|next|continuation|sync|cursor|thinking|thought|text"
)
_HAS_PASS = r"db|smtp|mail|admin|user|root|ssh|ftp|wifi|mysql|redis|proxy|auth|become"
_SMALL_WORDS = r"\b(?:the|an?|is|are|to|of|for|not|no|or|and|in|be|your|must|invalid|wrong|pass\w*|secret)\b"
_VARIANT = r"\d+|prod|production|staging|dev|test|live|local|old|new|value|data|base|b|hex|str|string|plain|raw|key"
_DESCRIPTION = (
    r"ids?|names?|file|path|dir|url|uri|endpoint|type|kind|length|len|size|count|ttl|label|header|prefix|ref|arn"
    r"|hash|digest|sha|fingerprint|regex|pattern|field|version|address|env|var|error|message|user|username|at"
)
_LONG = 16
_NAME_BYTES = f"{string.ascii_letters}{string.digits}_-".encode()
_SURELY_CODE = r"[A-Za-z_]+(?:\.\w+)+.*|[\w.]+[(\[<].*|[a-z]+(?:[A-Z][a-z]+)+|[(\[{].*"


@lru_cache(maxsize=4096)
def _holds(name: str) -> _Holds:
    words = words_of(name)
    while len(words) > 1 and words[-1] != "key" and re.fullmatch(_VARIANT, words[-1]):
        words.pop()
    if words[-2:] == ["secret", "id"] or name in ("PASS", "PWD"):  # These also name a test's result and a folder.
        return _Holds.MAYBE
    if not words or words[:2] == ["public", "key"] or re.fullmatch(_DESCRIPTION, words[-1]):
        return _Holds.NOTHING
    last = words[-1]
    qualifier = words[-2] if len(words) > 1 else ""
    if qualifier in ("existing", "unexpected", "pull"):
        return _Holds.MAYBE
    if re.fullmatch(_PASSWORD, last) or (qualifier, last) == ("secret", "key"):
        is_other_pass = last == "pass" and not name.isupper() and not re.fullmatch(_HAS_PASS, qualifier)
        return _Holds.TOKEN if is_other_pass else _Holds.PASSWORD
    if re.fullmatch(_OPEN_KEY, qualifier):
        return _Holds.TOKEN if (qualifier, last) == ("session", "token") else _Holds.NOTHING
    if re.fullmatch(_TOKEN, last) or (last == "key" and re.fullmatch(_SECRET_KEY, qualifier)):
        return _Holds.TOKEN
    if last == "signature" and qualifier != "amz":
        return _Holds.NOTHING
    is_telling = any(re.fullmatch(f"{_PASSWORD}|{_TOKEN}|{_MAYBE}", word) for word in words)
    return _Holds.MAYBE if is_telling else _Holds.NOTHING


def _is_label(name: str, value: str) -> bool:
    """Whether it is a sentence, or says again what the name says."""
    if re.fullmatch(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+", value):
        return True
    if " " in value:
        is_passphrase = re.fullmatch(r"[a-z]+(?: [a-z]+){3,}", value) and not re.search(_SMALL_WORDS, value)
        return not is_passphrase and not any(map(has_digit_or_symbol, value.split()))
    if re.fullmatch(r"[a-z]+(?:\.[a-z]+\d?){2,}|[Pp]assw[^\W\d]+", value):
        return True
    if re.search(r"\d\d|[!@#%^&*+~]", value):
        return False
    return bool({*words_of(value)} & {*words_of(name), "password", "token", "secret", "key"})


def _is_secret(name: str, value: str, *, is_literal: bool) -> bool:
    holds = _holds(name)
    if holds is _Holds.NOTHING or (not is_literal and is_code(value)) or is_stand_in(value):
        return False
    if holds is _Holds.MAYBE:
        # A plain `key` is more often that of a map, where hashes and UUIDs are common.
        if name.lower() in ("key", "keys") and re.fullmatch(r"[0-9a-f-]+", value):
            return False
        return bool(re.fullmatch(r"(?:\w+:)?[\w+/=~!@#$%^&*-]+", value)) and len(value) >= _LONG and is_random(value)
    if " " not in value and (is_random(value) or re.fullmatch(r"[0-9a-fA-F-]{32,}|\d{16,}", value)):
        return True
    if _is_label(name, value):
        return False
    if holds is _Holds.PASSWORD and is_literal:
        return len(value) >= (6 if value.isdigit() or not name.isupper() else 4)
    if holds is _Holds.TOKEN and is_literal and re.fullmatch(r"[a-z]{12,}", value):
        return name.isupper()
    return len(value) >= (7 if holds is _Holds.PASSWORD else 8) and " " not in value and has_digit_or_symbol(value)


def _name_of(match: Match) -> str:
    """A cue is found in the middle of a name, so its start lies before the match."""
    before = match.string[max(match.start() - 60, 0) : match.start()]
    if before.lower().endswith((b"api ", b"access ", b"secret ", b"private ")):
        before = before[:-1] + b"_"
    start = len(before.rstrip(_NAME_BYTES))
    if before.startswith((b"\\n", b"\\t"), max(start - 1, 0)):
        start += 1
    return (before[start:] + match["name"]).decode().lstrip("-")


def _judged(match: Match, name: str, *, is_literal: bool) -> Iterable[Span]:
    is_in_mark = "[masked:" in line_before(match, 30).rpartition("]")[2]
    if not is_in_mark and _is_secret(name, text_of(match, "secret"), is_literal=is_literal):
        yield match.span("secret")


def _is_setting(match: Match, name: str) -> bool:
    """Whether a bare word is the value itself, as in a shell, a URL or a file of settings, and no variable."""
    operator = text_of(match, "operator")
    value = text_of(match, "secret")[:300]
    if re.fullmatch(_SURELY_CODE, value):
        return False
    if name.isupper():
        return operator in ("=", ": ", ":-")
    if operator == "=":
        return bool(re.search(r"(?:^\+?|[?&;]| -)[\w.=-]*$", line_before(match, 100)))
    ends_line = match.string[match.end() : match.end() + 1] in b"\r\n"
    starts_line = bool(re.fullmatch(r"[\s\d→+]*[\w-]*", line_before(match, 100)))
    return operator == ": " and starts_line and ends_line and value.isalpha() and value.islower()


def if_named_secret(match: Match) -> Iterable[Span]:
    """For an assignment."""
    name = _name_of(match)
    holds = _holds(name)
    if holds is _Holds.NOTHING or (holds is _Holds.MAYBE and len(match["secret"]) < _LONG):
        return ()
    if re.search(r"://[\w.-]*$", line_before(match, 100)):  # This is the user in a URL, which has its own rule.
        return ()
    return _judged(match, name, is_literal=bool(match["quote"]) or _is_setting(match, name))


def if_secret_variable(match: Match) -> Iterable[Span]:
    """For a line in a file of variables, where brackets are part of the value."""
    starts_line = re.fullmatch(r"[+ -]?(?:export )?[A-Z0-9_]*", line_before(match, 100))
    if not starts_line or not match["name"].isupper() or re.match(rb"[A-Za-z_.]+[(\[]", match["secret"]):
        return ()
    return _judged(match, _name_of(match), is_literal=True)


def if_named_literal(match: Match) -> Iterable[Span]:
    """For markup, which holds no code."""
    return _judged(match, _name_of(match), is_literal=True)


def if_named_random(match: Match) -> Iterable[Span]:
    """For a value that merely follows a name, as on a command line or in a sentence."""
    name = _name_of(match)
    holds = _holds(name)
    value = text_of(match, "secret")
    if holds is _Holds.NOTHING or name == "pass":
        return ()
    is_quoted = bool(text_of(match, "quote"))
    is_option = line_before(match, len(name) + 2).removesuffix(name[: -len(text_of(match, "name"))]).endswith("-")
    is_sql = name == "PASSWORD" and text_of(match, "quote") == "'"
    is_password = holds is _Holds.PASSWORD and (is_option or name.lower() not in ("secret", "pw", "pwd"))
    is_chosen = (is_password or is_option) and bool(re.fullmatch(r"[A-Za-z!@#$%^&*]+\d[\w!@#$%^&*]*", value))
    is_made = is_random(value) and len(value) >= (8 if is_password or is_option else _LONG)
    is_mid_sentence = not (is_option or is_quoted or b" is" in match[0]) and match.string.startswith(b" ", match.end())
    if is_sql or is_made or (is_chosen and len(value) >= 7 and not is_mid_sentence):
        return _judged(match, name, is_literal=is_quoted)
    return ()
