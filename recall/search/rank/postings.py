"""Look a query's clauses up in a full-text index."""

from collections.abc import Callable
from math import log

from msgspec import Struct

from recall.model.results import Correction
from recall.search.query.expand import Expansion
from recall.storage.fulltext import FullText


class Postings(Struct):
    """The rows that match one tier of one clause."""

    clause: int
    tier: int
    rows: list[int]  # ascending
    value: float  # of one match: the weights of tier and clause, times rarity


def rarity(found: float, total: float) -> float:
    """Unlike FTS5's, this stays positive for a word that most rows hold, as it must among three memories."""
    return log(1 + (max(total - found, 0) + 0.5) / (found + 0.5))


def look_up(fulltext: FullText, expansion: Expansion, total: int) -> list[Postings]:
    rows_of: dict[str, list[int]] = {}
    found = []
    for clause_number, clause in enumerate(expansion.clauses):
        seen = 0  # A variant counts as no rarer than itself and the stronger forms together.
        for tier_number, tier in enumerate(clause.tiers):
            if (expression := tier.expression) not in rows_of:
                rows_of[expression] = fulltext.rows(expression)
            if rows := rows_of[expression]:
                seen += len(rows)
                value = clause.weight * tier.weight * rarity(min(seen, total), total)
                found.append(Postings(clause_number, tier_number, rows, value))
    return found


def corrections_seen(expansion: Expansion, holds: Callable[[int], bool]) -> list[Correction]:
    """The vocabulary is that of everything indexed, and must not give away words from outside a confined scope."""
    seen = {expansion.terms[clause.term].text for number, clause in enumerate(expansion.clauses) if holds(number)}
    return [correction for correction in expansion.corrections if correction.typed in seen]


def missing_terms(expansion: Expansion, holds: Callable[[int], bool]) -> list[str]:
    """`holds` says whether a clause, given by its number, is matched."""
    return [expansion.terms[expansion.clauses[one].term].text for one in expansion.whole_clauses if not holds(one)]
