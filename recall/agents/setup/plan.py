"""`setup`: work out every change first, so that one file that cannot be edited stops them all."""

from collections.abc import Sequence
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from recall.agents.access import read_config
from recall.agents.setup.base import HOOKS, FileEdit, NotOurs, OwnLaunch, whole_file
from recall.agents.setup.extras import install_command
from recall.agents.setup.file_changes import Revision, revise
from recall.agents.setup.integration import INTEGRATIONS
from recall.agents.setup.launch import current_launch
from recall.errors import Notice, RecallError, UsageError
from recall.harnesses import HARNESSES
from recall.model.results import Result
from recall.system.folders import Environment
from recall.system.schedulers import scheduler_of
from recall.system.schedulers.base import ARGUMENTS, Command, Scheduler, run
from recall.system.schedulers.systemd import cron_line
from recall.system.shell import shell_line
from recall.text.masking import Masker


class PlannedChange(Result, frozen=True, kw_only=True):
    path: str
    action: str  # create, change or delete
    diff: str


class SetupReport(Result, frozen=True, kw_only=True):
    target: str
    hooks: list[str]
    changes: list[PlannedChange]
    commands: list[str]
    applied: bool
    next_steps: list[str]
    warnings: list[Notice]


def shown_changes(revisions: list[Revision]) -> list[PlannedChange]:
    masker = Masker()  # A changed line may hold the user's keys, and agents run this command too.
    return [PlannedChange(path=str(one.path), action=one.action, diff=masker.mask(one.diff())) for one in revisions]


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
    message = "no harness has the start hook that pins need: `recall setup HARNESS --hooks start`"
    return [Notice("no_start_hook", message)]


def _cron_line(launch: OwnLaunch) -> str:
    return cron_line(launch.shell_line(*ARGUMENTS))


def _timer_edits(scheduler: Scheduler, launch: OwnLaunch | None) -> list[FileEdit]:
    if launch is None:
        return [whole_file(path, "") for path in scheduler.paths]
    if not scheduler.is_available:
        message = f"the timer needs systemd. Add this line with `crontab -e`:\n  {_cron_line(launch)}"
        raise RecallError("unsupported", message)

    def replacing(path: Path, text: str) -> FileEdit:
        return FileEdit(path, lambda _: text)  # The Go tool's units have these names, and are replaced.

    return [replacing(path, text) for path, text in scheduler.files(launch.program, launch.variables).items()]


class Setup:
    def __init__(self, target: str, hooks: Sequence[str] | None, environment: Environment, *, remove: bool) -> None:
        if target != "timer" and target not in INTEGRATIONS and target not in HARNESSES:
            search = shell_line(["recall", "search", f"setup {target}"])
            targets = ", ".join([*INTEGRATIONS, "timer", "meaning"])
            raise UsageError(f"{target!r} is not one of {targets}. To search instead:\n  {search}")
        self._target = target
        self._environment = environment
        self._scheduler = scheduler_of(environment)
        self._hooks: list[str] = []
        self._steps: list[str] = []
        self._warnings: list[Notice] = []
        named = _named_hooks(hooks) if hooks else None
        if target == "timer" and named is not None:
            raise UsageError("--hooks does not apply to the timer")
        self._launch = None if remove and named is None else current_launch(environment)
        self._edits = (
            _timer_edits(self._scheduler, self._launch) if target == "timer" else self._harness_edits(named, remove)
        )

    def plan(self) -> SetupReport:
        return self._report(*self._revisions())

    def apply(self) -> SetupReport:
        """The files are read again, since a running harness may have rewritten one while the user was asked."""
        revisions, warnings = self._revisions()
        report = self._report(revisions, warnings)
        commands = self._commands(revisions)
        # A timer is stopped while its file is still there, and started once it is written.
        failure = None if self._launch else run(commands)
        for revision in revisions:
            revision.write()
        if self._launch and (failure := run(commands)):
            report.next_steps.append(f"Start the timer: {' && '.join(report.commands)}")
            if self._scheduler.suggests_cron:
                report.next_steps.append(f"Or without systemd, add to `crontab -e`: {_cron_line(self._launch)}")
        if failure:
            report.warnings.append(failure)
        return replace(report, applied=True)

    def _harness_edits(self, named: list[str] | None, remove: bool) -> list[FileEdit]:
        integration = INTEGRATIONS.get(self._target)
        if integration is None:
            label = HARNESSES[self._target].label
            message = f"nothing to set up for {label}: recall searches its sessions, but cannot register with it"
            raise RecallError("unsupported", message)
        label = integration.label
        skill = integration.skill_folder(self._environment) / "recall/SKILL.md"
        if self._launch is None:
            return [*integration.edits(self._environment, None, []), whole_file(skill, "")]
        installed = integration.installed_hooks(self._environment)
        if remove:
            self._hooks = [hook for hook in installed if hook not in (named or ())]
            return integration.edits(self._environment, self._launch, self._hooks) if self._hooks != installed else []
        self._hooks = installed if named is None else named
        if unsupported := set(self._hooks) - set(integration.hooks):
            raise UsageError(f"recall has no {min(unsupported)} hook for {label}: drop --hooks")
        self._steps = [f"Restart {label} if it is running.", *integration.next_steps(self._hooks)]
        if integration.hooks and named is None and not installed:
            self._steps.append(f"Hooks are off. To turn them on: recall setup {self._target} --hooks {','.join(HOOKS)}")
        if not read_config(self._environment).index.exists():
            self._steps.append("Run `recall index` once: hooks never index, and the server only for 2 s a call.")
        if find_spec("mcp") is None:
            message = f"the server will not start without the `mcp` extra. Run this: {install_command('mcp')}"
            self._warnings.append(Notice("missing_extra", message))
        text = (files("recall.agents") / "SKILL.md").read_text("utf-8")
        return [*integration.edits(self._environment, self._launch, self._hooks), whole_file(skill, text)]

    def _revisions(self) -> tuple[list[Revision], list[Notice]]:
        revisions = []
        warnings = self._warnings.copy()
        for edit in self._edits:
            try:
                revisions.append(revise(edit))
            except NotOurs as reason:
                warnings.append(Notice("foreign_file", f"left {edit.path} alone: {reason}", str(edit.path)))
        return [revision for revision in revisions if revision], warnings

    def _commands(self, revisions: list[Revision]) -> Sequence[Command]:
        if self._target != "timer":
            return ()
        if self._launch is None:
            return self._scheduler.stop_commands(has_files=bool(revisions))
        return self._scheduler.start_commands() if revisions or not self._scheduler.is_installed() else ()

    def _report(self, revisions: list[Revision], warnings: list[Notice]) -> SetupReport:
        return SetupReport(
            target=self._target,
            hooks=self._hooks,
            changes=shown_changes(revisions),
            commands=[shell_line(command) for command in self._commands(revisions)],
            applied=False,
            next_steps=self._steps.copy() if revisions else [],
            warnings=warnings,
        )
