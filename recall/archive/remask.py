"""Apply the current masking patterns to this machine's archive files and summaries. It cannot be undone."""

from pathlib import Path

from msgspec.structs import astuple

from recall.archive import copies, output
from recall.archive.cleaning import clean
from recall.archive.machine import own_folder
from recall.archive.scan import COPY_SUFFIX, OUTPUT_SUFFIX
from recall.archive.settings import masker_of, masking_id
from recall.archive.summaries import load_summary, save_summary
from recall.config import Config
from recall.errors import Notice, RecallError, describe
from recall.model.results import Result
from recall.text.masking import Masker


class Remask(Result, frozen=True, kw_only=True):
    files: int
    entries: int
    done: bool
    warnings: list[Notice]


def _remask_copy(config: Config, masker: Masker, path: Path, write: bool) -> int:
    header, transcript = copies.read(path)

    def contents() -> list[object]:
        entries = [(entry.text, entry.change and astuple(entry.change)) for entry in transcript.entries]
        return [transcript.title, transcript.branch, *entries]

    before = contents()
    clean(transcript, masker, cut=False)
    changed = sum(old != new for old, new in zip(before, contents(), strict=True))
    if changed and write:
        masking = masking_id(config)
        copies.write(path, transcript, header.project, header.source_stamp, masking, sync=True, version=header.version)
    return changed


def _remask_output(config: Config, masker: Masker, path: Path, write: bool) -> int:
    stored = output.read(path)
    changed = 0
    for line, masked in zip(stored.lines, masker.mask_all([line.text for line in stored.lines]), strict=True):
        changed += masked != line.text
        line.text = masked
    if changed and write:
        output.write(path, stored, sync=True)
    return changed


def _remask_summary(config: Config, masker: Masker, path: Path, write: bool) -> int:
    summary = load_summary(config, path.stem)
    if not summary or (masked := masker.mask(summary.text)) == summary.text:
        return 0
    summary.text = masked
    if write:
        save_summary(config, summary)
    return 1


def remask(config: Config, *, write: bool) -> Remask:
    sessions = own_folder(config).glob(f"*/s_*{COPY_SUFFIX}")
    outputs = own_folder(config).glob(f"*/s_*{OUTPUT_SUFFIX}")
    summaries = config.data_directory.glob("summaries/s_*.json")
    masker = masker_of(config)
    counts = []
    warnings = []
    for apply, paths in ((_remask_copy, sessions), (_remask_output, outputs), (_remask_summary, summaries)):
        for path in sorted(paths):
            try:
                counts.append(apply(config, masker, path, write))
            except OSError as error:
                warnings.append(Notice("archive_failed", f"{path} was not remasked: {describe(error)}", str(path)))
            except RecallError as error:
                warnings.append(Notice(error.type, error.message, str(path)))
    return Remask(files=sum(map(bool, counts)), entries=sum(counts), done=write, warnings=warnings)
