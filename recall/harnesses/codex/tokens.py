"""Token usage in one rollout file: from a record for each response, or in older files from a running total."""

from operator import sub

from msgspec.structs import astuple

from recall.harnesses.codex.lines import TokenInfo, Tokens
from recall.harnesses.kit.conversation import Conversation


class Meter:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.continues_another = False  # then the running total starts at the other file's figure
        self._first_usage = len(conversation.usage)
        self.has_records = False
        self.total: Tokens | None = None

    def response(self, tokens: Tokens, model: str, at: int) -> None:
        if self.continues_another and not self.has_records:
            del self.conversation.usage[self._first_usage :]
        self.has_records = True
        self._spend(tokens, model, at)

    def running_total(self, info: TokenInfo, model: str, at: int) -> None:
        total, last = info.total_token_usage, info.last_token_usage
        previous = self.total
        if self.has_records or total is None or total == previous:
            return
        self.total = total
        if previous is None or total == last or total.input_tokens < previous.input_tokens:
            self._spend(last or total, model, at)
        else:
            rise = Tokens(*map(sub, astuple(total), astuple(previous)))
            self._spend(rise, model, at)

    def _spend(self, tokens: Tokens, model: str, at: int) -> None:
        read, write = tokens.cached_input_tokens, tokens.cache_write_input_tokens
        self.conversation.spend(at, model, tokens.input_tokens - read - write, tokens.output_tokens, read, write)
