"""The tokens and the cost of a Claude Code session."""

from recall.harnesses.claude import siblings
from recall.harnesses.claude.lines import Counts, Line
from recall.harnesses.claude.state import Reply
from recall.harnesses.kit.conversation import Conversation


def _number(conversation: Conversation, count: object) -> int:
    if type(count) is int or (isinstance(count, float) and count.is_integer()):
        return int(count)
    if count is not None:
        conversation.records.lose("a count of tokens is not a whole number")
    return 0


def _spend(conversation: Conversation, at: int, model: str, counts: Counts) -> None:
    uncached = counts.input_tokens
    output = counts.output_tokens
    read = counts.cache_read_input_tokens
    write = counts.cache_creation_input_tokens
    if not type(uncached) is type(output) is type(read) is type(write) is int:
        uncached, output, read, write = (_number(conversation, count) for count in (uncached, output, read, write))
    conversation.spend(at, model, uncached, output, read, write)


def add_usage(conversation: Conversation, reply: Reply) -> None:
    model = reply.message.model
    conversation.use_model(model)
    if tokens := reply.message.usage:
        for step in tokens.side_calls() if tokens.iterations else ():
            conversation.use_model(step.model)
            _spend(conversation, reply.at, step.model or model, step)
        _spend(conversation, reply.at, model, tokens)


def add_cost(conversation: Conversation, state: Line, paying_parent: str) -> None:
    """Only a running total is recorded, so it becomes a usage item of its own for each model.

    `paying_parent` is the path of the session whose total this one started from, if there is one.
    """
    end = conversation.last_time()
    costs = siblings.costs_by_model(state)
    if paying_parent:
        forked_at = next((entry.at for entry in conversation.entries if not entry.copied), end)
        costs = siblings.without_inherited(costs, paying_parent, forked_at)
    last_model = conversation.usage[-1].model if conversation.usage else ""
    for model, cost in costs.items():
        conversation.spend(end, model or last_model, 0, 0, 0, 0, cost)
