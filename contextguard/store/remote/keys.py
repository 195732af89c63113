"""age keys, and encrypting with them. All cryptography is pyrage's."""

import os
from hashlib import sha256
from typing import Any, NamedTuple

from contextguard import disk
from contextguard.errors import BadInput, disk_errors, missing_extra

LONGEST_KEY_FILE = 1 << 16


def _age() -> Any:
    try:
        import pyrage
    except ImportError:
        raise missing_extra("remote") from None
    return pyrage


class Key(NamedTuple):
    recipient: str
    # None if only the public half is at hand.
    identity: Any = None

    def label(self, text: str) -> str:
        """A name for something on the remote, which tells nothing to those who lack the key."""
        return sha256(f"{self.recipient} {text}".encode()).hexdigest()[:20]

    @property
    def shelf(self) -> str:
        """The folder on a remote for everything encrypted with this key."""
        return "ctxguard-" + self.label("shelf")

    def encrypt(self, data: bytes) -> bytes:
        age = _age()
        return bytes(age.encrypt(data, [age.x25519.Recipient.from_str(self.recipient)]))

    def decrypt(self, data: bytes) -> bytes:
        """Raises ValueError unless every byte is as it was encrypted."""
        age = _age()
        try:
            return bytes(age.decrypt(data, [self.identity]))
        except (age.DecryptError, OSError) as error:
            raise ValueError(str(error)) from None


def read_key(path: str, *, needs_secret: bool) -> Key:
    """A file as `age-keygen` writes it. Without `needs_secret`, one with only the public key will do."""
    age = _age()
    with disk_errors("read the key", "Nothing was changed."), open(path, "rb") as file:
        data = file.read(LONGEST_KEY_FILE)
    # Whatever an editor or a password manager has saved it as, the key itself is ASCII.
    words = data.replace(b"\0", b"").decode("ascii", "ignore").split()
    try:
        if secret := next((word for word in words if word.upper().startswith("AGE-SECRET-KEY-1")), None):
            identity = age.x25519.Identity.from_str(secret.upper())
            return Key(str(identity.to_public()), identity)
        if public := next((word for word in words if word.startswith("age1")), None):
            if needs_secret:
                raise BadInput(f"{path} has only the public half of a key, which cannot decrypt. Nothing was changed.")
            return Key(str(age.x25519.Recipient.from_str(public)))
    except (age.IdentityError, age.RecipientError):
        pass
    raise BadInput(
        f"{path} holds no usable age key. Nothing was changed.",
        hint="It needs a whole line that starts with AGE-SECRET-KEY-1, and no passphrase.",
    )


def write_new_key(path: str) -> Key:
    identity = _age().x25519.Identity.generate()
    key = Key(str(identity.to_public()), identity)
    text = f"# The key to a ctxguard remote. Keep a copy off this machine.\n# public key: {key.recipient}\n{identity}\n"
    with disk_errors("write the key", "Nothing was changed."):
        disk.make_folder(os.path.dirname(path), 0o700)
        disk.write_durably(path, text.encode())
    return key
