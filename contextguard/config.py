"""Settings. The workspace's file is written by agents too, so nothing in it can reach outside the workspace."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from contextguard import disk
from contextguard.errors import BadSetting, disk_errors
from contextguard.limits import MAX_GLOBS, MAX_PATH_BYTES, MAX_SETTINGS_BYTES

SETTINGS_FILE = "ctxguard.toml"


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


class UserConfig(NamedTuple):
    """The content of the user's own `config.toml`, which is trusted: it lies outside every workspace."""

    # An absolute path, or "off".
    mirror: str | None = None
    # The consolidator that `dream` uses by default, by the names of its options.
    dream: Mapping[str, str] = {}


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
    if len(globs) > MAX_GLOBS or any(len(glob) > MAX_PATH_BYTES for glob in globs):
        raise ValueError(f"a list of at most {MAX_GLOBS:,} patterns, each of at most {MAX_PATH_BYTES:,} characters")
    return tuple(glob.removeprefix("./") for glob in globs)


def _percentage(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 100:
        raise ValueError("a number from 0 to 100")
    return float(value)


def _count(value: Any) -> int:
    if type(value) is not int or value < 1:
        raise ValueError("a whole number above 0")
    return value


def _name(value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError("a name")
    return value


def _canaries(value: Any) -> tuple[Canary, ...]:
    try:
        tables = [{"expect": item} if isinstance(item, str) else item for item in value]
        _texts([text for table in tables for text in table.values()] if isinstance(value, list) else None)
        return tuple(Canary(**table) for table in tables)
    except (TypeError, AttributeError, ValueError):
        raise ValueError('a list of strings, or of tables like { question = "...", expect = "..." }') from None


def _mirror(value: Any) -> str:
    if value == "off" or value is False:
        return "off"
    if not isinstance(value, str) or "\0" in value or not os.path.isabs(base := os.path.expanduser(value)):
        raise ValueError(f'an absolute path or "off", not {value!r}')
    return os.path.normpath(base)


def _dream(value: Any) -> dict[str, str]:
    keys = ("agent", "provider", "model", "base_url", "command", "consolidator")
    if not isinstance(value, dict) or not all(
        key in keys and isinstance(text, str) and text for key, text in value.items()
    ):
        raise ValueError(f"a table that gives a string for some of {', '.join(keys)}")
    return value


# Each gives a key's value as the program uses it, or raises ValueError with what the value must be.
Readers = dict[str, Callable[[Any], Any]]
READERS: Readers = {
    "host": _name,
    "include": _globs,
    "exclude": _globs,
    "threshold": _percentage,
    "shrink_threshold": _percentage,
    "pinned": _texts,
    "budget": _count,
    "canaries": _canaries,
    "canary_threshold": _percentage,
}
USER_READERS: Readers = {"mirror": _mirror, "dream": _dream}


def parse_toml(data: bytes, source: str) -> dict[str, Any]:
    if not data:
        return {}
    import tomllib

    try:
        return tomllib.loads(_text_of(data, source))
    except (ValueError, RecursionError) as error:
        raise BadSetting(f"{source} is not valid TOML: {error}", hint="Correct the file.") from None


def _text_of(data: bytes, source: str) -> str:
    if len(data) > MAX_SETTINGS_BYTES:
        raise BadSetting(f"{source} is larger than the limit of {MAX_SETTINGS_BYTES // 1024} KB.", hint="Shorten it.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadSetting(f"{source} is not in UTF-8, as TOML must be.", hint="Save it as UTF-8.") from None


def _checked(values: dict[str, Any], readers: Readers, source: str) -> dict[str, Any]:
    checked = {}
    for key, value in values.items():
        if key not in readers:
            raise BadSetting(f"{source} has an unknown setting `{key}`.", hint=f"It takes: {', '.join(readers)}.")
        try:
            checked[key] = readers[key](value)
        except ValueError as error:
            raise BadSetting(f"In {source}, `{key}` must be {error}.", hint="Correct it.") from None
    return checked


def parse_settings(data: bytes, source: str = SETTINGS_FILE) -> Settings:
    return Settings(**_checked(parse_toml(data, source), READERS, source))


def edited(data: bytes | None, key: str | Sequence[str], values: Any, source: str = SETTINGS_FILE) -> bytes:
    """TOML with one key set, or with None removed. Comments, order and line endings stay.

    A sequence of keys leads into tables. Items that stay in a list keep their lines and comments.
    """
    import tomlkit

    parse_toml(data := data or b"", source)
    text = _text_of(data, source)
    table: Any
    table = document = tomlkit.parse(text.replace("\r\n", "\n"))
    *parents, name = [key] if isinstance(key, str) else key
    for parent in parents:
        table = table.setdefault(parent, {})
    if values is None:
        table.pop(name, None)
    elif isinstance(values, list | tuple):
        _set_list(table, name, list(values))
    else:
        table[name] = values
    result = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
    return result.encode("utf-8-sig" if data.startswith(BOM_UTF8) else "utf-8")


def _set_list(table: Any, name: str, values: list[Any]) -> None:
    if not isinstance(items := table.get(name), list):
        table[name] = values
        return
    for place in reversed(range(len(items))):
        if items[place] not in values:
            del items[place]
    for place, value in enumerate(values):
        if items[place : place + 1] != [value]:
            items.insert(place, value)
    while len(items) > len(values):
        del items[len(values)]


def read_if_present(path: str) -> bytes | None:
    """A settings file's content."""
    try:
        return disk.read_bytes(path, MAX_SETTINGS_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise BadSetting(f"Could not read {path}: {error.strerror}", hint="Correct it, or move it away.") from error


def load_settings(root: str) -> Settings:
    path = os.path.join(root, SETTINGS_FILE)
    return parse_settings(read_if_present(path) or b"", path)


def user_folder(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "contextguard")


def user_config_path() -> str:
    return os.path.join(user_folder("XDG_CONFIG_HOME", "~/.config"), "config.toml")


def user_config() -> UserConfig:
    path = user_config_path()
    return UserConfig(**_checked(parse_toml(read_if_present(path) or b"", path), USER_READERS, path))


def set_user_config(key: str | Sequence[str], values: Any) -> None:
    """Change one key of the user's own file, as `edited` does. A result that would not be valid is not written."""
    path = os.path.realpath(user_config_path())
    data = edited(read_if_present(path), key, values, path)
    _checked(parse_toml(data, path), USER_READERS, path)
    with disk_errors(f"write {path}"):
        disk.make_folder(os.path.dirname(path), 0o700)
        disk.write_durably(path, data)


def choose_mirror() -> MirrorChoice:
    """From $CTXGUARD_MIRROR, else `mirror` in the user's own config.toml, else the user's data folder."""
    default = user_folder("XDG_DATA_HOME", "~/.local/share")
    if named := os.environ.get("CTXGUARD_MIRROR"):
        value = _checked({"CTXGUARD_MIRROR": named}, {"CTXGUARD_MIRROR": _mirror}, "the environment").popitem()[1]
    else:
        value = user_config().mirror
    return MirrorChoice(None if value == "off" else value or default, value is not None, default)


def number_from_environment(variable: str, default: float) -> float:
    text = os.environ.get(variable) or str(default)
    if not text.replace(".", "", 1).isdecimal():
        raise BadSetting(f"{variable} must be a number, not {text!r}.")
    return float(text)
