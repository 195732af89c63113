"""Settings. The workspace's file is written by agents too, so nothing in it can reach outside the workspace."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from contextguard.errors import BadSetting

SETTINGS_FILE = "ctxguard.toml"
HOST_NAMES = ("openclaw", "claude-code", "hermes", "nanobot")


class Canary(NamedTuple):
    """Text that must survive a dream. With a question, a model must still be able to answer with that text."""

    expect: str
    question: str | None = None


class Settings(NamedTuple):
    """The content of `ctxguard.toml`."""

    host: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    threshold: float = 90
    shrink_threshold: float = 20
    pinned: tuple[str, ...] = ()
    budget: int | None = None
    canaries: tuple[Canary, ...] = ()
    canary_threshold: float = 85


class MirrorChoice(NamedTuple):
    """`base` is None when the mirror is switched off."""

    base: str | None
    is_explicit: bool
    default_base: str


def _texts(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) and item.strip() for item in value):
        raise ValueError("a list of non-empty strings")
    return tuple(value)


def _globs(value: Any) -> tuple[str, ...]:
    globs = _texts(value)
    if any(glob.startswith(("/", "~")) or ".." in glob.split("/") for glob in globs):
        raise ValueError("a list of patterns that stay inside the workspace")
    return tuple(glob.removeprefix("./") for glob in globs)


def _percentage(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 100:
        raise ValueError("a number from 0 to 100")
    return float(value)


def _count(value: Any) -> int:
    if type(value) is not int or value < 1:
        raise ValueError("a whole number above 0")
    return value


def _host(value: Any) -> str:
    if value not in HOST_NAMES:
        raise ValueError(f"one of {', '.join(HOST_NAMES)}")
    return str(value)


def _canaries(value: Any) -> tuple[Canary, ...]:
    try:
        tables = [{"expect": item} if isinstance(item, str) else item for item in value]
        _texts([text for table in tables for text in table.values()] if isinstance(value, list) else None)
        return tuple(Canary(**table) for table in tables)
    except (TypeError, AttributeError, ValueError):
        raise ValueError('a list of strings, or of tables like { question = "...", expect = "..." }') from None


READERS: dict[str, Callable[[Any], Any]] = {
    "host": _host,
    "include": _globs,
    "exclude": _globs,
    "threshold": _percentage,
    "shrink_threshold": _percentage,
    "pinned": _texts,
    "budget": _count,
    "canaries": _canaries,
    "canary_threshold": _percentage,
}


def parse_toml(data: bytes, source: str) -> dict[str, Any]:
    if not data:
        return {}
    import tomllib

    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise BadSetting(f"{source} is not valid TOML: {error}", hint="Correct the file.") from None


def parse_settings(data: bytes, source: str = SETTINGS_FILE) -> Settings:
    values = {}
    for key, value in parse_toml(data, source).items():
        if key not in READERS:
            raise BadSetting(f"{source} has an unknown setting `{key}`.", hint=f"It takes: {', '.join(READERS)}.")
        try:
            values[key] = READERS[key](value)
        except ValueError as error:
            raise BadSetting(f"In {source}, `{key}` must be {error}.", hint="Correct the file.") from None
    return Settings(**values)


def _read_if_present(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise BadSetting(f"Could not read {path}: {error.strerror}") from error


def load_settings(root: str) -> Settings:
    path = os.path.join(root, SETTINGS_FILE)
    return parse_settings(_read_if_present(path), path)


def user_folder(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "contextguard")


def choose_mirror() -> MirrorChoice:
    """From $CTXGUARD_MIRROR, else `mirror` in the user's own config.toml, else the user's data folder."""
    default = user_folder("XDG_DATA_HOME", "~/.local/share")
    source, value = "CTXGUARD_MIRROR", os.environ.get("CTXGUARD_MIRROR") or None
    if value is None:
        source = os.path.join(user_folder("XDG_CONFIG_HOME", "~/.config"), "config.toml")
        config = parse_toml(_read_if_present(source), source)
        if unknown := config.keys() - {"mirror"}:
            raise BadSetting(f"{source} has an unknown setting `{min(unknown)}`.", hint="It takes: mirror.")
        value = config.get("mirror")
    if value is None:
        return MirrorChoice(default, False, default)
    if value in ("off", False):
        return MirrorChoice(None, True, default)
    if not isinstance(value, str) or not os.path.isabs(base := os.path.expanduser(value)):
        raise BadSetting(f'The mirror set in {source} must be an absolute path or "off", not {value!r}.')
    return MirrorChoice(os.path.normpath(base), True, default)


def number_from_environment(variable: str, default: float) -> float:
    text = os.environ.get(variable) or str(default)
    if not text.replace(".", "", 1).isdecimal():
        raise BadSetting(f"{variable} must be a number, not {text!r}.")
    return float(text)
