"""A ranking gate on a small corpus of our own. Its sessions and queries are model-written and model-labelled."""

import random
from statistics import mean

from tests.search.corpus import QUERIES, SESSIONS


def test_mean_reciprocal_rank_of_each_kind_of_query(home):
    chance = random.Random(7)
    sentences = [sentence for turns in SESSIONS.values() for text in turns for sentence in text.split(". ")]
    refs = {name: home.session(name, *turns).ref for name, turns in SESSIONS.items()}
    for number in range(30):  # long sessions that hold the same words, scattered
        words = " ".join(chance.sample(sentences, 25)).lower().replace("_", " ").split()
        chance.shuffle(words)
        home.session(
            f"distractor{number}", *(" ".join(words[start : start + 25]) for start in range(0, len(words), 25))
        )
    recall = home.api()
    scores = {}
    for kind, queries in QUERIES.items():
        ranks = []
        for query, name in queries.items():
            hits = [hit.ref for hit in recall.search(query, limit=10).sessions.results]
            ranks.append(1 / (hits.index(refs[name]) + 1) if refs[name] in hits else 0)
        scores[kind] = mean(ranks)
    assert min(scores.values()) >= 0.9, scores
