"""Generated summaries on disk: a file for each session, so that they outlive the index."""

from pathlib import Path

from msgspec import Struct

from recall.config import Config
from recall.storage.documents import read_document, write_document

SUMMARY_VERSION = 1


class Summary(Struct, rename="camel", kw_only=True):
    version: int = SUMMARY_VERSION
    ref: str
    text: str
    model: str
    content_hash: str  # of the session when it was summarised


def summary_path(config: Config, ref: str) -> Path:
    return config.data_directory / "summaries" / f"{ref}.json"


def load_summary(config: Config, ref: str) -> Summary | None:
    return read_document(summary_path(config, ref), Summary, SUMMARY_VERSION)


def save_summary(config: Config, summary: Summary) -> None:
    write_document(summary_path(config, summary.ref), summary)
