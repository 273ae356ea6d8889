"""What runs `recall index` every 15 minutes: one module for each system's scheduler."""

import sys

from recall.system.folders import Environment
from recall.system.schedulers.base import Scheduler
from recall.system.schedulers.launchd import Launchd
from recall.system.schedulers.systemd import Systemd
from recall.system.schedulers.task_scheduler import TaskScheduler


def scheduler_of(environment: Environment, platform: str = sys.platform) -> Scheduler:
    if platform == "darwin":
        return Launchd(environment)
    if platform == "win32":
        return TaskScheduler(environment)
    return Systemd(environment, is_available=platform == "linux")
