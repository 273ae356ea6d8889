"""Asking the user, through the MCP client, whether a change may be made. Anything but a timely yes is a no."""

import secrets
import time
from typing import Any, NamedTuple

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from recall.errors import RecallError

ANSWER_SECONDS = 50.0  # Harnesses give up on a call after a minute.
# From this version on a server cannot send requests, so the client calls again with the answer.
_ROUND_TRIP_PROTOCOL = "2026-07-28"
_KEY = "confirm"
# The field must be set, since a client may accept an empty form without showing it.
_FORM = {"type": "object", "properties": {_KEY: {"type": "boolean", "title": "Allow this change"}}, "required": [_KEY]}


class _Asked(NamedTuple):
    question: str
    deadline: float


def _refusal(why: str) -> RecallError:
    return RecallError("not_confirmed", f"nothing was changed: {why}. The user can run the `recall` command instead")


def _require_yes(answer: object) -> None:
    if not (isinstance(answer, types.ElicitResult) and answer.action == "accept"):
        raise _refusal("the user did not confirm it")
    if (answer.content or {}).get(_KEY) is not True:
        raise _refusal("the user said no")


class Confirmations:
    def __init__(self) -> None:
        self._asked: dict[str, _Asked] = {}

    async def obtain(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams, question: str
    ) -> types.InputRequiredResult | None:
        """None once the user has agreed; else the question for the client to put. Raises `not_confirmed`."""
        capabilities = context.session.client_capabilities
        asking = capabilities.elicitation if capabilities else None
        if asking is None or (asking.url is not None and asking.form is None):
            raise _refusal("each change needs the user's confirmation, and this client cannot ask for it")
        if context.protocol_version >= _ROUND_TRIP_PROTOCOL:
            return self._by_round_trip(call, question)
        try:
            with anyio.fail_after(ANSWER_SECONDS):
                _require_yes(await context.session.elicit_form(question, _FORM, context.request_id))
        except TimeoutError:
            raise _refusal("no confirmation came in time") from None
        except (MCPError, ValueError) as error:
            raise _refusal(f"the client could not ask for confirmation ({error})") from error
        return None

    def _by_round_trip(self, call: types.CallToolRequestParams, question: str) -> types.InputRequiredResult | None:
        now = time.monotonic()
        self._asked = {state: asked for state, asked in self._asked.items() if asked.deadline > now}
        if call.request_state is None:
            state = secrets.token_hex(16)
            self._asked[state] = _Asked(question, now + ANSWER_SECONDS)
            form = types.ElicitRequestFormParams(message=question, requested_schema=_FORM)
            requests: types.InputRequests = {_KEY: types.ElicitRequest(params=form)}
            return types.InputRequiredResult(input_requests=requests, request_state=state)
        asked = self._asked.pop(call.request_state, None)
        if asked is None:
            raise _refusal("no confirmation came in time")
        if asked.question != question:
            raise _refusal("the change is no longer the one that the user was asked about")
        _require_yes((call.input_responses or {}).get(_KEY))
        return None
