"""A seeded mix of queries, drawn from whatever history is being measured."""

import random
import re

from recall import Recall
from recall.text.terms import STOP_WORDS


def draw_queries(recall: Recall, each: int) -> dict[str, list[str]]:
    chance = random.Random(1)
    sessions = sorted(recall.sessions(limit=10**6).results, key=lambda session: session.ref)
    queries: dict[str, list[str]] = {"identifier": [], "common words": [], "question": [], "typo": []}
    for session in chance.sample(sessions, len(sessions)):
        text = " ".join(entry.text for entry in recall.show(session.ref).entries if entry.kind in ("user", "assistant"))
        names = re.findall(r"`([a-z]+(?:[A-Z][a-z]+|_[a-z]+){2})`", text)
        words = [word for word in re.findall(r"\b[a-z]{4,}\b", text) if word not in STOP_WORDS]
        long_words = [word for word in words if len(word) >= 7]
        if not names or len(words) < 30 or not long_words:
            continue
        start, slip = chance.randrange(len(words) - 4), chance.choice(long_words)
        queries["identifier"].append(chance.choice(names))
        queries["common words"].append(" ".join(chance.sample(words, 2)))
        queries["question"].append("how did we {} the {} {} in {}?".format(*words[start : start + 4]))
        queries["typo"].append(f"{slip[:3]}{slip[4]}{slip[3]}{slip[5:]} {chance.choice(words)}")
        if len(queries["typo"]) == each:
            break
    return queries
