"""Replacing a secret in bytes and in file names."""

import json

from contextguard.errors import BadInput
from contextguard.facts.credentials import MASK
from contextguard.store.view import View, blobs_of

SHORTEST_SECRET = 4
ENCODINGS = {"utf-8": "surrogateescape", "utf-16-le": "surrogatepass", "utf-16-be": "surrogatepass"}


class Scrubber:
    """With a `number` above 1, names get `[REDACTED]-2` and so on."""

    def __init__(self, secret: str, number: int = 1) -> None:
        if len(secret.strip()) < SHORTEST_SECRET or secret in MASK:
            raise BadInput(f"A secret needs at least {SHORTEST_SECRET} characters, and cannot be part of {MASK}.")
        self._secret, self._name_mask = secret, MASK if number == 1 else f"{MASK}-{number}"
        text = secret.replace("\r\n", "\n")
        spellings = dict.fromkeys([text.replace("\n", "\r\n"), text, json.dumps(text)[1:-1]])
        # Blank lines stand in for the lines of a long key, so that line numbers stay true.
        self._replacements = [
            (form.encode(encoding, errors), (MASK + "".join(filter("\r\n".count, form))).encode(encoding))
            for encoding, errors in ENCODINGS.items()
            for form in spellings
        ]

    def data(self, data: bytes) -> bytes:
        for secret, mask in self._replacements:
            data = data.replace(secret, mask)
        return data

    def name(self, name: str) -> str:
        return name.replace(self._secret, self._name_mask)

    def text(self, text: str) -> str:
        return text.replace(self._secret, MASK)

    def lines(self, data: bytes) -> tuple[int, ...]:
        pairs = zip(data.split(b"\n"), self.data(data).split(b"\n"), strict=False)
        return tuple(number for number, (old, new) in enumerate(pairs, 1) if old != new)

    def is_in(self, view: View) -> bool:
        stored = (record for pack in view.packs for record in pack.records if b'"changes"' in record)
        paths = (path for record in stored for path in json.loads(record).get("changes", ()))
        return any(self.name(path) != path for path in paths) or any(
            self.name(blob.name) != blob.name or (blob.name and self.data(blob.data) != blob.data)
            for blob in blobs_of(view.packs)
        )
