"""`ask`: pick the passage that answers a question, or none. It is always quoted, never written."""

from recall.search.ask.answering import answer
from recall.search.ask.results import Answer, AnswerPath, MemoryPassage, Passage

__all__ = ["Answer", "AnswerPath", "MemoryPassage", "Passage", "answer"]
