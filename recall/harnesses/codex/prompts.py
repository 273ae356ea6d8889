"""What the user said in a Codex session, and the turns that a rollback counts."""

from recall.harnesses.codex.prose import ASYNC_QUESTION_TOOL, answers_in, split_replies, typed_text
from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.jsonl.trail import Trail
from recall.harnesses.kit.records import Json, decode_any, items, string
from recall.model.session import TranscriptEntry

_QUESTION_TOOL = "request_user_input"


class Prompts:
    def __init__(self, conversation: Conversation, trail: Trail) -> None:
        self.conversation = conversation
        self._trail = trail
        self.reviewing = False
        self._turns: list[int] = []  # the first entry of each live turn
        self.in_turn: int | None = None  # None in files that do not mark the start of a turn
        self._questions: dict[str, list[Json]] = {}  # by call
        self._goal = ""

    @property
    def are_between_turns(self) -> bool:
        """Whether the next message starts a turn, and is compared with no earlier one."""
        return not (self.in_turn or self.reviewing or self._goal)

    def start_turn(self) -> None:
        self.in_turn = 0

    def roll_back(self, turns: int) -> None:
        self._trail.looks_back()
        if not self._turns:
            return
        self.conversation.abandon(self._turns[-turns:][0])
        del self._turns[-turns:]
        if self.in_turn:
            self.in_turn = 0

    def message(self, message: str, at: int) -> TranscriptEntry | None:
        """Returns the prompt, if that is all that the message holds."""
        entries = self.conversation.entries
        answers, rest = split_replies(message, self._questions)
        if answers:
            self._trail.looks_back()  # Their questions tell which are secret.
        text = typed_text(rest)
        if self.reviewing and self._turns and any(entry.text == text for entry in entries[self._turns[-1] :][:1]):
            return None  # 0.130 writes a review's prompt twice
        if not self.in_turn:
            self._turns.append(len(entries))
        if self.in_turn is not None:
            self.in_turn += 1
        self.conversation.answer(answers, at, ASYNC_QUESTION_TOOL)
        prompt = None if self._repeats_goal(text) else self.conversation.say("user", text, at)
        return None if answers else prompt

    def goal(self, objective: str, at: int) -> None:
        """Every change of a goal's status or budget repeats its objective."""
        objective = objective.strip()
        if objective and objective != self._goal:
            self._goal = objective
            if not self._repeats_goal(objective):
                self.conversation.say("user", objective, at)

    def _repeats_goal(self, text: str) -> bool:
        """Some clients record the `/goal` command as a prompt too, just before or after the event."""
        entries = self.conversation.entries
        if not self._goal or not entries or entries[-1].kind != "user":
            return False
        return all(said.removeprefix("/goal").strip() == self._goal for said in (text, entries[-1].text))

    def called(self, call: str, tool: str, arguments: Json) -> None:
        if tool in (_QUESTION_TOOL, ASYNC_QUESTION_TOOL):
            self._questions[call] = items(arguments, "questions")
        elif tool == "create_goal":
            self._goal = string(arguments, "objective").strip()  # These are the agent's words.

    def take_answers(self, call: str, output: object, at: int) -> bool:
        """Whether this output holds answers. It must then be kept nowhere else, since one may be secret."""
        if self.conversation.calls.get(call) != _QUESTION_TOOL:
            return False
        answers = answers_in(decode_any(text_of(output).encode()), self._questions.get(call, []))
        self.conversation.answer(answers, at, _QUESTION_TOOL)
        return bool(answers)
