"""Settings: flags, then the environment, then the configuration file, then defaults."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from recall.errors import Notice, RecallError, describe, in_words
from recall.model.kinds import DEFAULT_KINDS, ChoosableKind
from recall.projects.naming import Exclusion, resolve_exclusion
from recall.system.folders import Environment, absolute_path, config_folder, data_folder, home_folder
from recall.system.paths import slashed

_Provider = Literal["auto", "ollama", "builtin", "none"]
_Access = Literal["read-only", "ask-changes", "all"]
_Scope = Literal["all", "project"]
_MOST_DOLLARS = 1_000_000


class Price(Struct, frozen=True, omit_defaults=True):
    """Dollars a million tokens."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


class Config(Struct, frozen=True, kw_only=True):
    environment: Environment
    home: Path
    path: Path
    data_directory: Path
    index: Path
    memory_directory: Path
    memory_index: Path
    archive_directory: Path
    archive_keep: tuple[str, ...]
    archive_output: bool
    harnesses: tuple[str, ...]  # the enabled ones
    sources: dict[str, tuple[str, ...]]  # empty: where the harness itself looks
    session_kinds: tuple[str, ...]
    session_exclude: tuple[Exclusion, ...]
    masking_enabled: bool
    masking_patterns: tuple[str, ...]
    embedding_provider: _Provider
    embedding_url: str
    embedding_model: str
    embedding_threshold: float
    llm_model: str
    agents_access: _Access
    agents_scope: _Scope
    prices: dict[str, Price]  # by model
    values: dict[str, Any]  # by dotted key, for `config show`
    origins: dict[str, str]  # by dotted key: default, file, environment or flag
    warnings: tuple[Notice, ...]


def config_path(environment: Environment) -> Path:
    if named := environment.get("RECALL_CONFIG"):
        return Path(absolute_path(named, environment))
    return config_folder(environment) / "config.toml"


def _known_keys(data: Path, harnesses: Sequence[str], expiring: Sequence[str]) -> dict[str, tuple[Any, Any]]:
    """Each key's type and default."""
    return {
        "index": (str, str(data / "index.sqlite")),
        "memory_directory": (str, str(data / "memories")),
        "memory_index": (str, str(data / "memory-index.sqlite")),
        **{f"harnesses.{name}": (bool, True) for name in harnesses},
        **{f"sources.{name}": (list[str], []) for name in harnesses},
        "sessions.kinds": (list[ChoosableKind], list(DEFAULT_KINDS)),
        "sessions.exclude": (list[str], []),
        "archive.directory": (str, str(data / "archive")),
        "archive.keep": (list[str], list(expiring)),
        "archive.output": (bool, True),
        "masking.enabled": (bool, True),
        "masking.patterns": (list[str], []),
        "embedding.provider": (_Provider, "auto"),
        "embedding.url": (str, "http://127.0.0.1:11434"),
        "embedding.model": (str, "all-minilm"),
        "embedding.threshold": (Annotated[float, Meta(ge=0, le=1)], 0.45),
        "llm.model": (str, ""),
        "agents.access": (_Access, "read-only"),
        "agents.scope": (_Scope, "all"),
        "prices": (object, {}),  # Its keys are the user's, so `_prices` checks it.
    }


def _invalid(message: str) -> RecallError:
    return RecallError("invalid_config", message)


def _flatten(table: dict[str, Any], known: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict) and prefix + key not in known:
            yield from _flatten(value, known, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _read_file(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    import tomllib

    try:
        return tomllib.loads(path.read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise _invalid(f"cannot read {path}: {describe(error)}") from error
    except UnicodeDecodeError as error:
        raise _invalid(f"{path} is not UTF-8 text (byte {error.start}): save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise _invalid(f"{path} is not valid TOML: {error}") from error


def _unknown_key(key: str, known: Mapping[str, object], path: Path) -> Notice:
    from difflib import get_close_matches

    nearest = get_close_matches(key, known, n=1, cutoff=0)[0]
    return Notice("unknown_config_key", f"unknown key {key} in {path}; the nearest known one is {nearest}", str(path))


def _checked(key: str, value: object, shape: Any, where: object) -> Any:
    is_list = get_origin(shape) is list
    try:
        return msgspec.convert([value] if is_list and isinstance(value, str) else value, shape)
    except msgspec.ValidationError as error:
        item = get_args(shape)[0] if is_list else shape
        choices = f" (one of {', '.join(get_args(item))})" if get_origin(item) is Literal else ""
        raise _invalid(f"{key} in {where}: {in_words(error)}{choices}") from error


def _prices(tables: object, where: object) -> dict[str, Price]:
    keys = Price.__struct_fields__
    form = f'write [prices."MODEL"], with the name in quotes, and under it {", ".join(keys)}'
    if not isinstance(tables, dict):
        raise _invalid(f"prices in {where}: {form}")
    for model, table in tables.items():
        name = f'prices."{model}"'
        if not isinstance(table, dict) or any(isinstance(value, dict) for value in table.values()):
            raise _invalid(f"{name} in {where}: {form}")
        for key, value in table.items():
            if key not in keys:
                raise _invalid(f"{name} in {where}: {key!r} is not one of {', '.join(keys)}")
            if type(value) not in (int, float) or not 0 <= value <= _MOST_DOLLARS:
                expected = f"expected dollars a million tokens, as a number from 0 to {_MOST_DOLLARS:,}"
                raise _invalid(f"{name}.{key} in {where}: {expected}, got {value!r}")
        if missing := [key for key in ("input", "output") if key not in table]:
            raise _invalid(f"{name} in {where}: give a price for {' and '.join(missing)}")
    return {model: Price(**table) for model, table in tables.items()}


def _expand(key: str, text: str, environment: Environment, base: Path) -> Path:
    text = slashed(text)
    if "\0" in text or (text.startswith("~") and text.partition("/")[0] != "~"):
        raise _invalid(f"{key}: cannot use the path {text!r}; only ~ and ~/ are expanded")
    return Path(absolute_path(text, environment, base))


def load_config(
    environment: Environment, flags: Mapping[str, Any], harnesses: Sequence[str], expiring: Sequence[str]
) -> Config:
    """`flags` holds overrides by dotted key; `expiring` names the harnesses that are archived by default."""
    path = config_path(environment)
    data = data_folder(environment)
    known = _known_keys(data, harnesses, expiring)
    values = {key: default for key, (_, default) in known.items()}
    origins = dict.fromkeys(known, "default")
    variables = {"embedding.provider": environment.get("RECALL_EMBEDDING_PROVIDER", "")}
    warnings = []
    for origin, where, given in (
        ("file", path, _flatten(_read_file(path), known)),
        ("environment", "RECALL_EMBEDDING_PROVIDER", variables.items()),
        ("flag", "the flags", flags.items()),
    ):
        for key, value in given:
            if key not in known:
                warnings.append(_unknown_key(key, known, path))
            elif value != "":  # As in the Go tool, an empty string asks for the default.
                shape, _ = known[key]
                values[key] = _checked(key, value, shape, where)
                origins[key] = origin
    for text in values["sessions.exclude"]:
        if text.startswith(("~", "/")):
            _expand("sessions.exclude", text, environment, path.parent)  # It refuses what cannot be a path.
    if unknown := set(values["archive.keep"]) - set(harnesses):
        raise _invalid(f"archive.keep in {path}: {min(unknown)!r} is not one of {', '.join(harnesses)}")

    def located(key: str, text: str | None = None) -> Path:
        # A relative path in the file must not depend on where recall happens to be run.
        return _expand(key, text or values[key], environment, path.parent if origins[key] == "file" else Path())

    def roots(key: str) -> tuple[str, ...]:
        return tuple(slashed(located(key, text)) for text in values[key] if text)

    config = Config(
        environment=environment,
        home=home_folder(environment),
        path=path,
        data_directory=data,
        index=located("index"),
        memory_directory=located("memory_directory"),
        memory_index=located("memory_index"),
        archive_directory=located("archive.directory"),
        archive_keep=tuple(values["archive.keep"]),
        archive_output=values["archive.output"],
        harnesses=tuple(name for name in harnesses if values[f"harnesses.{name}"]),
        sources={name: roots(f"sources.{name}") for name in harnesses},
        session_kinds=tuple(sorted(set(values["sessions.kinds"]))),
        session_exclude=tuple(resolve_exclusion(text, environment) for text in values["sessions.exclude"]),
        masking_enabled=values["masking.enabled"],
        masking_patterns=tuple(values["masking.patterns"]),
        embedding_provider=values["embedding.provider"],
        embedding_url=values["embedding.url"],
        embedding_model=values["embedding.model"],
        embedding_threshold=values["embedding.threshold"],
        llm_model=values["llm.model"],
        agents_access=values["agents.access"],
        agents_scope=values["agents.scope"],
        prices=_prices(values["prices"], path if origins["prices"] == "file" else "the flags"),
        values=values,
        origins=origins,
        warnings=tuple(warnings),
    )
    if config.memory_index.is_relative_to(config.memory_directory):
        raise _invalid("memory_index is inside memory_directory, where a sync tool would corrupt it: move it out")
    if config.memory_index == config.index:
        raise _invalid("index and memory_index are the same file: give each its own")
    return config
