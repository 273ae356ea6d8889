"""A Grok session's own usage: its turns, less what the subagents that they waited for spent."""

from recall.harnesses.grok import family
from recall.harnesses.grok.lines import Ledger, Tokens, Update
from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.records import read_optional
from recall.harnesses.kit.times import from_iso

_TICKS_PER_DOLLAR = 10**10


def _dollars(ticks: int | None) -> float | None:
    return ticks / _TICKS_PER_DOLLAR if ticks is not None and 0 <= ticks < 1 << 63 else None


def _by_model(turn: Tokens) -> dict[str, Tokens]:
    models = turn.model_usage or {"": turn}
    return dict.fromkeys(models, turn) if len(models) == 1 else models


def _subtract(own: Tokens, child: Tokens) -> None:
    own.input_tokens -= child.input_tokens
    own.output_tokens -= child.output_tokens
    own.cached_read_tokens -= child.cached_read_tokens
    own.cache_creation_tokens -= child.cache_creation_tokens
    if own.cost_usd_ticks is not None:
        own.cost_usd_ticks -= child.cost_usd_ticks or 0


class Spending:
    """The updates that a fork copied need one of their own, since they are no part of its balance."""

    def __init__(self, root: str, conversation: Conversation) -> None:
        self.root = root
        self.conversation = conversation
        self.children: dict[str, tuple[str | None, int]] = {}  # the prompt that spawned each, and when
        self._finished: dict[str | None, list[Tokens]] = {}  # the turns of children, by that prompt
        self.unpriced: tuple[int, str] | None = None  # time and model of the last turn without a cost

    def add(self, update: Update, at: int) -> None:
        if update.kind == "turn_completed" and update.usage:
            self._turn(update.prompt_id, update.usage, at)
        elif update.kind == "subagent_spawned":
            resumed = update.child_session_id in self.children
            self.children[update.child_session_id] = (update.parent_prompt_id, at if resumed else 0)
        elif update.kind == "subagent_finished" and update.child_session_id in self.children:
            prompt, since = self.children[update.child_session_id]
            turns = family.turns_of(self.root, update.child_session_id, since, at + 1000 if at else 0)
            self._finished.setdefault(prompt, []).extend(turns)

    def _turn(self, prompt: str, usage: Tokens, at: int) -> None:
        own = _by_model(usage)
        for child_turn in self._finished.pop(prompt, ()):
            for model, tokens in _by_model(child_turn).items():
                _subtract(own.get(model) or next(iter(own.values())), tokens)
        for model, tokens in own.items():
            read, write = tokens.cached_read_tokens, tokens.cache_creation_tokens
            if tokens.input_tokens or tokens.output_tokens or len(own) == 1:
                self.conversation.use_model(model)
            cost = _dollars(tokens.cost_usd_ticks)
            self.conversation.spend(at, model, tokens.input_tokens - read, tokens.output_tokens, read, write, cost)
            if cost is None:
                self.unpriced = (at, model)

    def balance(self, folder: str, forked_at: int) -> None:
        """A turn that ended before its background subagent has its cost only in usage.json."""
        ledger = read_optional(f"{folder}/usage.json", Ledger) if self.unpriced else None
        if self.unpriced is None or ledger is None or ledger.session.cost_usd_ticks is None:
            return
        inherited = sum(turn.cost_usd_ticks or 0 for turn in ledger.turns if from_iso(turn.ended_at) < forked_at)
        delegated = sum(family.total_ticks(self.root, child) for child in self.children)
        own = _dollars(ledger.session.cost_usd_ticks - inherited - delegated) or 0
        missing = own - sum(usage.cost or 0 for usage in self.conversation.usage)
        if missing > 1e-9:
            self.conversation.spend(*self.unpriced, 0, 0, 0, 0, missing)
