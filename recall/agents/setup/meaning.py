"""`setup meaning`: download the built-in model, choose it in the configuration, and embed what is there."""

from importlib.util import find_spec

import tomlkit
from msgspec.structs import replace
from tomlkit.exceptions import TOMLKitError

from recall.agents.access import read_config
from recall.agents.setup.base import FileEdit, Unsuitable
from recall.agents.setup.extras import install_command
from recall.agents.setup.file_changes import Revision, revise
from recall.agents.setup.plan import PlannedChange, SetupReport, shown_changes
from recall.api import Recall
from recall.embeddings.choice import BUILTIN_FILES, builtin_folder, chosen_provider, is_downloaded
from recall.errors import Notice, RecallError, describe
from recall.model.progress import Progress
from recall.system.files import delete_file
from recall.system.folders import Environment
from recall.text.terminal import counted

_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_EMBED = "recall index"


def _with_provider(text: str, *, chosen: bool) -> str:
    try:
        document = tomlkit.parse(text)
        if chosen == (document.get("embedding", {}).get("provider") == "builtin"):
            return text
        if chosen:
            document.setdefault("embedding", tomlkit.table())["provider"] = "builtin"
        else:
            del document["embedding"]["provider"]
            if document.get("embedding") == {} and "#" not in text:
                del document["embedding"]
        return tomlkit.dumps(document)
    except (TOMLKitError, AttributeError) as error:
        raise Unsuitable("its `embedding` is not a table that can be changed") from error


class MeaningSetup:
    def __init__(self, environment: Environment, progress: Progress, *, remove: bool) -> None:
        if not remove and not all(map(find_spec, _LIBRARIES)):
            message = "the built-in model needs the `semantic` extra. Run this, then `recall setup meaning` again:"
            raise RecallError("missing_extra", f"{message}\n  {install_command('semantic')}")
        self._environment = environment
        self._progress = progress
        self._remove = remove
        self._config = read_config(environment)
        self._folder = builtin_folder(self._config)

    def plan(self) -> SetupReport:
        changes = shown_changes(self._revisions())
        if self._remove and self._folder.exists():
            changes.append(PlannedChange(path=str(self._folder), action="delete", diff="-the built-in model"))
        if not self._remove and not is_downloaded(self._config):
            download = "+the built-in model: 23 MB, downloaded from huggingface.co"
            changes.insert(0, PlannedChange(path=str(self._folder), action="create", diff=download))
        return SetupReport(
            target="meaning",
            hooks=[],
            changes=changes,
            commands=[] if self._remove else [_EMBED],
            applied=False,
            next_steps=[],
            warnings=self._warnings(),
        )

    def apply(self) -> SetupReport:
        report = self.plan()
        steps = self._take_out() if self._remove else self._put_in(report.warnings)
        return replace(report, applied=True, next_steps=steps)

    def _revisions(self) -> list[Revision]:
        revision = revise(FileEdit(self._config.path, lambda text: _with_provider(text, chosen=not self._remove)))
        return [revision] if revision else []

    def _warnings(self) -> list[Notice]:
        provider = self._config.embedding_provider
        is_overridden = self._config.origins["embedding.provider"] == "environment"
        if not is_overridden or provider == "auto" or (provider == "builtin") != self._remove:
            return []
        return [Notice("overridden", f"RECALL_EMBEDDING_PROVIDER={provider} overrides the configuration: unset it")]

    def _put_in(self, warnings: list[Notice]) -> list[str]:
        """The download comes first, so that its failure leaves the configuration as it was."""
        from recall.embeddings.builtin import download

        if not is_downloaded(self._config):
            download(self._config)
        for revision in self._revisions():
            revision.write()
        settings = {"embedding.provider": "builtin"}
        done = Recall(environment=self._environment, settings=settings, progress=self._progress).index()
        warnings += done.warnings
        if done.busy or done.embeddings.pending:
            return [f"Not everything is embedded yet: `{_EMBED}` goes on."]
        stored = f"{counted(done.sessions, 'session')} and {counted(done.memories, 'memory', 'memories')}"
        return [
            f"{stored} can be searched by meaning.",
            f"`{_EMBED}` embeds new sessions, and `recall setup timer` runs it for you.",
        ]

    def _take_out(self) -> list[str]:
        for revision in self._revisions():
            revision.write()
        try:
            for name in BUILTIN_FILES:
                delete_file(self._folder / name)
            if self._folder.exists():
                self._folder.rmdir()
        except OSError as error:
            raise RecallError("io", f"cannot delete {self._folder}: {describe(error)}") from error
        if chosen_provider(read_config(self._environment)) == "ollama":
            return ['Ollama is used instead. To have no model, set embedding.provider to "none".']
        return []
