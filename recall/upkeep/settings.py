"""`config show`."""

from recall.config import Config
from recall.errors import Notice
from recall.model.results import Result


class Setting(Result, frozen=True, kw_only=True):
    value: object
    origin: str  # default, file, environment or flag


class Settings(Result, frozen=True, kw_only=True):
    path: str
    settings: dict[str, Setting]
    warnings: list[Notice]


def read_settings(config: Config) -> Settings:
    settings = {key: Setting(value=value, origin=config.origins[key]) for key, value in config.values.items()}
    return Settings(path=str(config.path), settings=settings, warnings=list(config.warnings))
