"""Prompts typed while the agent works. Releases record them in the queue's log, in an attachment, or in both."""

from recall.harnesses.claude.lines import Line, is_legacy
from recall.harnesses.claude.prompts import typed_text
from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.times import from_iso
from recall.model.session import TranscriptEntry

_NOTIFICATION = '{"task_id":'  # Early 2.1 queues a background task's news as JSON.


def _words(text: str) -> str:
    return "" if text.startswith(_NOTIFICATION) else typed_text(text)


class Queue:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.looked_back = False  # A record meant something only together with an earlier one.
        self._waiting: list[str] = []  # the typed words of each item, which may be none
        self._dequeued = 0  # items whose `user` line is still to come
        self._logged: list[TranscriptEntry] = []  # known from the log alone
        self._attached: list[str] = []  # known from an attachment alone

    def operate(self, line: Line) -> None:
        text = text_of(line.content)
        if line.operation == "enqueue":
            self._waiting.append(_words(text))
        elif line.operation == "dequeue":
            self._take(text)
            self._dequeued += 1
        elif line.operation == "remove":
            self.looked_back = self.looked_back or not text
            words = self._take(text)
            if line.reason in (None, "absorbed_mid_turn"):
                self._log(words, from_iso(line.timestamp))
        elif text:  # It went back to the editor unsent.
            self._take(text)
        elif line.operation == "popAll":
            self._waiting.clear()

    def _take(self, text: str) -> str:
        """A record without text means the oldest item, and prompts go before notifications."""
        words = _words(text) if text else next(filter(None, self._waiting), "")
        if words in self._waiting:
            self._waiting.remove(words)
        return words

    def _log(self, words: str, at: int) -> None:
        if words.strip() in self._attached:
            self._attached.remove(words.strip())
        elif entry := self.conversation.say("user", words, at):
            self._logged.append(entry)

    def _claim(self, words: str) -> TranscriptEntry | None:
        for position, entry in enumerate(self._logged):
            if entry.text.strip() == words.strip():
                return self._logged.pop(position)
        return None

    def attach(self, text: str, line: Line, *, human: bool) -> None:
        """The attachment knows who wrote the text, so it replaces what the log said."""
        words = _words(text)
        logged = self._claim(words)
        if not logged:
            self._attached.append(words.strip())
        elif human and is_legacy(line.version):
            return
        else:
            logged.text = ""
        if human:
            self.conversation.say("user", words, from_iso(line.timestamp))

    def start_turn(self, words: str) -> None:
        if logged := self._claim(words):
            logged.text = ""
        if self._dequeued:
            self._dequeued -= 1
        else:
            self._waiting.clear()  # A prompt that did not wait finds the queue empty, whatever an earlier run left.
        self._attached.clear()
        self.settle()

    def settle(self) -> None:
        """The conversation has moved on, so the same words would be a new prompt."""
        self._logged.clear()
