"""Replacing a secret in bytes, in file names and in stored JSON."""

import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from contextguard.errors import BadInput
from contextguard.facts.credentials import MASK
from contextguard.history.records import SNAPSHOT_ID
from contextguard.store.codec import from_json
from contextguard.store.view import View, blobs_of

SHORTEST_SECRET = 4
UNICODE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
# A file does not say which of these it is in, and a guess can be wrong, so the secret is looked for in them all.
CODE_PAGES = (
    *(
        f"cp{number}"
        for number in (437, 737, 775, 850, 852, 855, 857, 862, 866, 874, 932, 949, 950, *range(1250, 1259))
    ),
    *(f"iso8859-{number}" for number in range(1, 17) if number != 12),
    *("koi8-r", "koi8-u", "mac-roman", "mac-cyrillic", "mac-latin2", "gb18030", "big5hkscs", "euc-jp", "johab"),
)
# Digests, ids and times can spell a short secret by chance.
OUR_OWN = re.compile(rf"[0-9a-f]{{8,}}|{SNAPSHOT_ID}|[0-9-]{{10}}T[0-9:]{{8}}Z")


class Scrubber:
    """With a `number` above 1, names get `[REDACTED]-2` and so on."""

    def __init__(self, secret: str, number: int = 1) -> None:
        if len(secret.strip()) < SHORTEST_SECRET or secret in MASK:
            raise BadInput(f"A secret needs at least {SHORTEST_SECRET} characters, and cannot be part of {MASK}.")
        self._name_mask = MASK if number == 1 else f"{MASK}-{number}"
        self._forms = list(dict.fromkeys([secret, *(unicodedata.normalize(form, secret) for form in ("NFC", "NFD"))]))
        texts = [form.replace("\r\n", "\n") for form in self._forms]
        spellings = [each for text in texts for each in (text.replace("\n", "\r\n"), text, json.dumps(text)[1:-1])]
        for misread_as in ("cp1252", "latin-1"):
            with suppress(UnicodeError):
                spellings.append(secret.encode().decode(misread_as))
        self._unicode = _encoded(spellings, ["utf-8"], "surrogateescape") | _encoded(
            spellings, UNICODE, "surrogatepass"
        )
        self._legacy = _encoded(spellings, CODE_PAGES, "strict")

    def data(self, data: bytes) -> bytes:
        for secret, mask in self._unicode.items():
            data = data.replace(secret, mask)
        # In UTF-8, a code page's bytes for the secret would be parts of other letters.
        if any(secret in data for secret in self._legacy) and not _is_utf8(data):
            for secret, mask in self._legacy.items():
                data = data.replace(secret, mask)
        return data

    def name(self, name: str) -> str:
        return self.text(name, self._name_mask)

    def text(self, text: str, mask: str = MASK) -> str:
        for form in self._forms:
            text = text.replace(form, mask)
        return text

    def value(self, value: Any) -> Any:
        """JSON, with the secret taken out of its strings. The names of fields stay."""
        if isinstance(value, dict):
            return {key if key.isidentifier() else self.value(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return (tuple if isinstance(value, tuple) else list)(map(self.value, value))
        if isinstance(value, str) and (value in self._forms or not OUR_OWN.fullmatch(value)):
            return self.name(value)
        return value

    def lines(self, data: bytes) -> tuple[int, ...]:
        pairs = zip(data.split(b"\n"), self.data(data).split(b"\n"), strict=False)
        return tuple(number for number, (old, new) in enumerate(pairs, 1) if old != new)

    def is_in(self, view: View) -> bool:
        """Anywhere in its packs, even in what is pruned or amended, or on the other side of a fork."""
        packs = [*view.packs, *(pack for side in view.forks for pack in side)]
        documents = [*(from_json(record) for pack in packs for record in pack.records), *(p.decisions for p in packs)]
        for blob in blobs_of(packs):
            if not blob.name:
                documents.append(from_json(blob.data))
            elif self.name(blob.name) != blob.name or self.data(blob.data) != blob.data:
                return True
        return bool(self.value(documents) != documents)


def _encoded(spellings: list[str], encodings: Iterable[str], errors: str) -> dict[bytes, bytes]:
    replacements = {}
    for encoding in encodings:
        for spelling in spellings:
            # Blank lines stand in for the lines of a long key, so that line numbers stay true.
            mask = MASK + "".join(filter("\r\n".count, spelling))
            with suppress(UnicodeError):
                replacements[spelling.encode(encoding, errors)] = mask.encode(encoding)
    return replacements


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data
