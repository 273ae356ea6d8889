"""What a prompt or a reply is, by its wording alone. The words are English; other languages count as content."""

import re

_GLANCE = 300  # characters; what is longer is never mere small talk
# A phrase comes before the word that it starts with, since the first match is final.
_SMALL_TALK = (
    r"you're welcome|no problem|no response requested|any ?time|(?:glad|happy) (?:to help|it works|it helped)|will do"
    r"|let me know if [^.!?]*|thank you|a lot|so much|very much|all right|got it|i see|to me|that's (?:all|it)"
    r"|(?:that |it |this )?(?:looks|sounds|works|worked|seems)|for (?:now|today|the help|your help)"
    r"|continue|proceed|resume|from where you left off|go(?: on| ahead| for it)?|keep going|carry on|next|try again"
    r"|(?:let's )?do (?:it|that|so)(?: all)?|ok(?:ay)?|k+|y(?:es|ep|eah|up|a)?|no(?:pe)?|sure|please|pls|thanks|thx|ty"
    r"|cheers|great|good|nice|cool|perfect|awesome|excellent|fine|alright|right|lgtm|wow|lol|hm+|oh|ah|well|very"
    r"|hi|hey|hello|there|morning|bye|goodbye|claude|codex|understood|noted|sorry|job|work|and|now|then|so"
)
_WITHOUT_CONTENT = rf"(?i)(?:\W*+(?>(?:{_SMALL_TALK})\b))*+\W*+"
# Only in a prompt: as a reply, "everything works" is a result.
_CHATTER = (
    r"(?:are )?(?:you|u) (?:still )?(?:there|here|alive|awake|with me)|any(?:one|body) (?:there|home)|where were we"
    r"|how are you|how's it going|i'm back|brb|(?:one|just a) (?:sec|second|moment)|never ?mind|nvm|my bad"
    r"|(?:everything|it all|all|it|that|this) (?:works|worked|is working)(?!\s*\?)|(?:i )?love (?:it|this|that|you)"
    r"|you rock|you(?:'re| are) (?:an? |the )?(?:absolute |real )?"
    r"(?:genius|legend|star|hero|wizard|beast|machine|monster|lifesaver|best|amazing|awesome|great)"
    r"|(?:well|nicely) done|amazing|brilliant|beautiful|fantastic|wonderful|sweet|neat|finally|yay|phew|whoa|oops"
    r"|omf?g|jesus|christ|(?:my )?god|damn|holy (?:cow|crap|shit)|(?:ha)+h?|yo|dude|mate|man"
)
_ONLY_CHATTER = rf"(?i)(?:\W*+(?>(?:{_CHATTER}|{_SMALL_TALK})\b))*+\W*+"
_BUILT_IN = (
    r"add-dir|agents?|approvals|bug|changelog|clear|compact|config|context|copy|cost|diff|doctor|editor|effort|exit"
    r"|export|fast|feedback|fork|help|hooks|hotkeys|ide|init|login|logout|mcp|memory|mode|models?|name|new|output-style"
    r"|permissions|plugins?|quit|redo|reload|rename|resume|rewind|sessions?|settings|share|skills|stats|status"
    r"|statusline|tasks|terminal-setup|themes?|thinking|todos|tree|undo|upgrade|usage|vim"
)
_STRAY = (
    r"/[\w:-]+|(?:ls|ll|pwd|clear|exit|quit|q|git status)(?: -\w+)?"
    r"|\[Request interrupted[^\]]*\]|(?:\[Image[^\]]*\]\s*)+"
)
_STARTING = r"(?i)\b(?:let me(?! know)|let's|now i'll|now i will|i'll now)\b|^(?:now|next),? i'm\b"
_INTENDING = r"(?i)\b(?:i(?:'ll| will|'m going to| am going to| need to)|we need to)\b"
_CLAIMING = (
    r"(?i)\b(?:done|fixed|added|implemented|created|updated|removed|committed|pushed|merged|completed?|finished|resolved"
    r"|pass(?:es|ed|ing)?|works|succeeded|successfully)\b"
)
_OBJECTING = (
    r"(?i)(?:(?:ok|wait|actually|please|hm+|oh)\W+)*"
    r"(?:no(?:pe)?[,.!]|don't\b|do not\b|never\b(?! mind)|stop\b|(?:can you )?(?:revert|undo)\b|that's (?:not|wrong))"
)
_CHEER = (
    r"(?i)^(?:(?:perfect|excellent|great|awesome|absolutely|(?:you're|you are) (?:absolutely )?right)[!.][^\w\s]*\s+)+"
)


def _plain(text: str) -> str:
    return text.strip().replace("\u2019", "'")


def _sentences(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"(?<=[.!?]) |\n", _plain(text)) if part.strip()]


def is_small_talk(text: str) -> bool:
    """Thanks, assent, greetings and emoji: "ok, go ahead" says nothing of what is to be done."""
    return len(text) <= _GLANCE and re.fullmatch(_WITHOUT_CONTENT, _plain(text)) is not None


def is_chatter(prompt: str) -> bool:
    """Nothing but small talk, praise, exclamations and "are you there?". One word of substance makes it a request."""
    return len(prompt) <= _GLANCE and re.fullmatch(_ONLY_CHATTER, _plain(prompt)) is not None


def is_built_in(prompt: str) -> bool:
    """A command to the harness itself, such as `/model opus`."""
    return re.match(rf"\s*/(?:{_BUILT_IN})(?!\S)", prompt) is not None


def is_request(prompt: str) -> bool:
    """Whether it says what the user wants, unlike small talk, `/model` or an `ls` typed into the wrong window."""
    return not (is_chatter(prompt) or is_built_in(prompt) or re.fullmatch(_STRAY, prompt.strip()))


def is_objection(prompt: str) -> bool:
    return re.match(_OBJECTING, _plain(prompt[:_GLANCE])) is not None


def is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "\uff1f"))


def claims_success(reply: str) -> bool:
    return re.search(_CLAIMING, reply) is not None


def _announces(reply: str) -> bool:
    """It ends on the next step. "Fixed. We need to test it" still reports something."""
    parts = _sentences(reply)
    if reply.rstrip().endswith(":"):
        return True
    if len(reply) > 2 * _GLANCE or not parts:
        return False
    if re.search(_STARTING, parts[-1]) or (re.search(_STARTING, " ".join(parts[-2:])) and not reply.endswith(".")):
        return True
    return re.search(_INTENDING, parts[-1]) is not None and not claims_success(" ".join(parts[:-1]))


def reports_result(reply: str) -> bool:
    """Whether it tells something, and is not small talk, a mere question or an announcement of the next step."""
    if is_small_talk(reply) or _announces(reply):
        return False
    if not is_question(reply):
        return True
    told = " ".join(part for part in _sentences(reply) if not is_question(part))
    return len(told) > _GLANCE // 2 or claims_success(told)


def without_cheer(reply: str) -> str:
    """Less the "Perfect!" at its start."""
    return re.sub(_CHEER, "", reply.strip())
