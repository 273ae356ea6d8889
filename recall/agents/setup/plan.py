"""`setup`: work out every change first, so that one file that cannot be edited stops them all."""

import shlex
import subprocess
import sys
from collections.abc import Sequence
from importlib.resources import files
from importlib.util import find_spec

from msgspec.structs import replace

from recall.agents.setup import timer
from recall.agents.setup.base import HOOKS, FileEdit, NotOurs, whole_file
from recall.agents.setup.file_changes import Revision, revise
from recall.agents.setup.integration import INTEGRATIONS
from recall.agents.setup.launch import current_launch
from recall.agents.workplace import read_config
from recall.errors import Notice, RecallError, UsageError
from recall.harnesses import HARNESSES
from recall.model.results import Result
from recall.system.folders import Environment
from recall.text.masking import Masker
from recall.text.terminal import one_line

_SYSTEMCTL_SECONDS = 30


class FileChange(Result, frozen=True, kw_only=True):
    path: str
    action: str  # create, change or delete
    diff: str


class SetupReport(Result, frozen=True, kw_only=True):
    target: str
    hooks: list[str]
    changes: list[FileChange]
    commands: list[str]
    applied: bool
    next_steps: list[str]
    warnings: list[Notice]


def _named_hooks(given: Sequence[str]) -> list[str]:
    names = {name.strip().lower() for item in given for name in item.split(",")}
    if unknown := names - {*HOOKS, "all", "none"}:
        raise UsageError(f"--hooks: {min(unknown)!r} is not one of {', '.join(HOOKS)}, all, none")
    if "none" in names and len(names) > 1:
        raise UsageError("--hooks: none cannot stand with other names")
    return [hook for hook in HOOKS if hook in names or "all" in names]


def missing_start_hook(environment: Environment) -> list[Notice]:
    if any("start" in integration.installed_hooks(environment) for integration in INTEGRATIONS.values()):
        return []
    return [
        Notice("no_start_hook", "no harness has the start hook that pins need: `recall setup HARNESS --hooks start`")
    ]


class Setup:
    def __init__(self, target: str, hooks: Sequence[str] | None, environment: Environment, *, remove: bool) -> None:
        if target != "timer" and target not in HARNESSES:
            search = shlex.join(["recall", "search", f"setup {target}"])
            raise UsageError(f"{target!r} is not one of {', '.join(HARNESSES)}, timer. To search instead:\n  {search}")
        self._target, self._environment = target, environment
        self._hooks: list[str] = []
        self._steps: list[str] = []
        self._warnings: list[Notice] = []
        named = _named_hooks(hooks) if hooks else None
        self._launch = None if remove and named is None else current_launch(environment)
        self._edits = self._timer_edits(named) if target == "timer" else self._harness_edits(named, remove)

    def plan(self) -> SetupReport:
        return self._report(*self._revisions())

    def apply(self) -> SetupReport:
        """The files are read again, since a running harness may have rewritten one while the user was asked."""
        revisions, warnings = self._revisions()
        report, commands = self._report(revisions, warnings), self._commands(revisions)
        failure = None if self._launch else self._run(commands)  # a unit is disabled while its file is still there
        for revision in revisions:
            revision.write()
        if self._launch and (failure := self._run(commands)):
            report.next_steps.append(f"Start the timer: {' && '.join(report.commands)}")
            report.next_steps.append(f"Or without systemd, add to `crontab -e`: {timer.cron_line(self._launch)}")
        report.warnings.extend([failure] if failure else [])
        return replace(report, applied=True)

    def _timer_edits(self, hooks: list[str] | None) -> list[FileEdit]:
        if hooks is not None:
            raise UsageError("--hooks does not apply to the timer")
        if self._launch and sys.platform != "linux":
            message = f"the timer needs systemd. Add this line with `crontab -e`:\n  {timer.cron_line(self._launch)}"
            raise RecallError("unsupported", message)
        return timer.timer_edits(self._environment, self._launch)

    def _harness_edits(self, named: list[str] | None, remove: bool) -> list[FileEdit]:
        label = HARNESSES[self._target].label
        integration = INTEGRATIONS.get(self._target)
        if integration is None:
            message = f"nothing to set up for {label}: recall searches its sessions, but cannot register with it"
            raise RecallError("unsupported", message)
        if self._launch is None:
            return [*integration.edits(self._environment, None, []), *self._skill_edits("")]
        installed = integration.installed_hooks(self._environment)
        if remove:
            self._hooks = [hook for hook in installed if hook not in (named or ())]
            return integration.edits(self._environment, self._launch, self._hooks) if self._hooks != installed else []
        self._hooks = installed if named is None else named
        if unsupported := set(self._hooks) - set(integration.hooks):
            raise UsageError(f"{label} passes no text from a {min(unsupported)} hook to its model: drop --hooks")
        self._steps = [f"Restart {label} if it is running.", *integration.next_steps(self._hooks)]
        if integration.hooks and named is None and not installed:
            self._steps.append(f"Hooks are off. To turn them on: recall setup {self._target} --hooks {','.join(HOOKS)}")
        if not read_config(self._environment).index.exists():
            self._steps.append("Run `recall index` once: hooks never index, and the server only for 2 s a call.")
        if find_spec("mcp") is None:
            message = "the server will not start until recall is installed as 'recall-search[mcp]'"
            self._warnings.append(Notice("missing_extra", message))
        text = (files("recall.agents") / "SKILL.md").read_text("utf-8")
        return [*integration.edits(self._environment, self._launch, self._hooks), *self._skill_edits(text)]

    def _skill_edits(self, text: str) -> list[FileEdit]:
        folder = INTEGRATIONS[self._target].skill_folder(self._environment)
        return [whole_file(folder / "recall/SKILL.md", text)] if folder else []

    def _revisions(self) -> tuple[list[Revision], list[Notice]]:
        revisions, warnings = [], self._warnings.copy()
        for edit in self._edits:
            try:
                revisions.append(revise(edit))
            except NotOurs as reason:
                warnings.append(Notice("foreign_file", f"left {edit.path} alone: {reason}", str(edit.path)))
        return [revision for revision in revisions if revision], warnings

    def _commands(self, revisions: list[Revision]) -> Sequence[Sequence[str]]:
        if self._target != "timer":
            return ()
        if self._launch is None:
            return timer.STOP if revisions else ()
        enabled = (timer.unit_folder(self._environment) / "timers.target.wants" / timer.TIMER).exists()
        return timer.START if revisions or not enabled else ()

    def _run(self, commands: Sequence[Sequence[str]]) -> Notice | None:
        for command in commands:
            try:
                subprocess.run(
                    command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=_SYSTEMCTL_SECONDS
                )
            except (OSError, subprocess.SubprocessError) as error:
                said = getattr(error, "stderr", None)
                cause = one_line(said.decode(errors="replace") if said else str(error), 200)
                return Notice("systemctl_failed", f"`{shlex.join(command)}` failed: {cause}")
        return None

    def _report(self, revisions: list[Revision], warnings: list[Notice]) -> SetupReport:
        masker = Masker()  # a changed line may also hold the user's keys, and agents run this command too
        return SetupReport(
            target=self._target,
            hooks=self._hooks,
            changes=[
                FileChange(path=str(revision.path), action=revision.action, diff=masker.mask(revision.diff()))
                for revision in revisions
            ],
            commands=[shlex.join(command) for command in self._commands(revisions)],
            applied=False,
            next_steps=self._steps.copy() if revisions else [],
            warnings=warnings,
        )
