"""Files as a repair would leave them: in their own encoding, and within what the host loads."""

from codecs import BOM_UTF16_BE
from collections.abc import Mapping
from typing import NamedTuple

from contextguard.facts.text import BOM, decode, encoding_of, read_text
from contextguard.history.repository import Present
from contextguard.history.rewrite import Edit
from contextguard.hosts import Host


class Codec(NamedTuple):
    """Reads a file so that writing it again gives the same bytes, stray ones included."""

    encoding: str = "utf-8"
    bom: str = ""

    @classmethod
    def of(cls, data: bytes | None, old: bytes | None = None) -> "Codec":
        """A code page is guessed, so `old`, from which text will come, decides where `data` leaves it open."""
        if not data:
            return cls.of(old) if old else cls()
        encoding = encoding_of(data)
        is_open = "16" not in encoding and (data.isascii() or decode(data) is None)
        if is_open and old and "utf" not in (earlier := encoding_of(old)):
            encoding = earlier
        if encoding == "utf-16":
            encoding += "-be" if data.startswith(BOM_UTF16_BE) else "-le"
        return cls(encoding, BOM * ("utf" in encoding and data.startswith(BOM.encode(encoding))))

    @property
    def _errors(self) -> str:
        return "surrogatepass" if "16" in self.encoding else "surrogateescape"

    def read(self, data: bytes) -> str | None:
        try:
            text = data.decode(self.encoding, self._errors).removeprefix(self.bom)
        except UnicodeError:
            return None
        return text if not data or self.write(text) == data else None

    def write(self, text: str) -> bytes | None:
        """None if the encoding lacks a letter."""
        try:
            return (self.bom + text).encode(self.encoding, self._errors)
        except UnicodeError:
            return None


class Drafts:
    def __init__(self, host: Host, present: Present) -> None:
        self._host, self._present = host, present
        self._edits: dict[str, Edit] = {}
        self._loaded = {path: read_text(present.read(path)) for path in present.table if host.loads(path)}

    def get(self, path: str) -> bytes | None:
        return self._edits[path].new if path in self._edits else self._present.get(path)

    def set(self, path: str, data: bytes, mode: int | None = None) -> None:
        """`mode` is for a file that is not there now."""
        old = self._present.get(path)
        self._edits[path] = Edit(path, old, data, mode if old is None else None)
        if self._host.loads(path):
            self._loaded[path] = read_text(data)

    def edits(self) -> tuple[Edit, ...]:
        return tuple(edit for edit in self._edits.values() if edit.new != edit.old)

    def room(self, path: str) -> int | None:
        """About how much a file can still take. None if there is no limit."""
        text = self._loaded.get(path, "")
        limit = self._host.limits_of(self._loaded | {path: text}).get(path) if self._host.loads(path) else None
        return limit and limit.chars - limit.size_of(text)

    def fits(self, path: str, text: str, *, may_overflow: bool = False) -> bool:
        """Whether no loaded file would be further past its limit. With `may_overflow`, this one is not asked."""
        if not self._host.loads(path):
            return True
        before, after = self._excess(self._loaded), self._excess(self._loaded | {path: text})
        return all(excess <= before.get(key, 0) or (may_overflow and key[0] == path) for key, excess in after.items())

    def _excess(self, texts: Mapping[str, str]) -> dict[tuple[str, str], int]:
        excess = {}
        for path, limit in self._host.limits_of(texts).items():
            excess[path, "size"] = max(limit.size_of(texts[path]) - limit.chars, 0)
            excess[path, "lines"] = max(texts[path].rstrip().count("\n") + 1 - limit.lines, 0) if limit.lines else 0
        return excess
