"""One snapshot as a JSON document with full contents: our `export`, which is also Context Guardian's format."""

import base64
import gzip
import json
import re
import zlib
from datetime import datetime
from typing import Any

import zstandard

from contextguard import __version__
from contextguard.errors import BadInput
from contextguard.history.rebuild import Version
from contextguard.history.records import Snapshot, id_for, timestamp_of
from contextguard.history.refs import check_tag
from contextguard.history.table import Entry, Table
from contextguard.history.timeline import Timeline
from contextguard.limits import MAX_DECOMPRESSED_BYTES, MAX_FILE_BYTES, MB
from contextguard.store.codec import digest_of, from_json
from contextguard.store.pack import MALFORMED

OPENERS: dict[str, Any] = {"gz": gzip.open, "gzip": gzip.open, "zst": zstandard.open, "zstd": zstandard.open}


def describe_content(data: bytes) -> dict[str, Any]:
    lines = data.count(b"\n") + (bool(data) and not data.endswith(b"\n"))
    try:
        content = {"content": data.decode()}
    except UnicodeDecodeError:
        content = {"content": base64.b64encode(data).decode(), "encoding": "base64"}
    return {"hash": f"sha256:{digest_of(data)}", "lines": lines, "size": len(data)} | content


def export_document(timeline: Timeline, snapshot: Snapshot) -> dict[str, Any]:
    files = {}
    for path, entry in sorted(timeline.table(snapshot).items()):
        files[path] = describe_content(timeline.read(path, entry.digest)) | {"mode": entry.mode}
    metadata = {"total_files": len(files), "total_size": snapshot.size, "agent_version": f"ctxguard {__version__}"}
    return {
        "id": snapshot.id,
        "tag": snapshot.tag,
        "timestamp": snapshot.timestamp,
        "metadata": metadata,
        "files": files,
    }


class NotASnapshot(BadInput):
    """Valid JSON of some other kind, such as an index."""


def read_document(path: str, contents: dict[str, bytes], present: Table) -> Version:
    """Parse a plain, gzip or zstd document, by its file ending. Its files are added to `contents`.

    Where the document has no mode for a file, the `present` one stays.
    """
    try:
        with OPENERS.get(path.lower().rpartition(".")[2], open)(path, "rb") as file:
            data = file.read(MAX_DECOMPRESSED_BYTES + 1)
        if len(data) > MAX_DECOMPRESSED_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_DECOMPRESSED_BYTES // MB} MB")
        document = from_json(data)
        if not isinstance(document, dict) or not isinstance(document.get("files"), dict):
            raise NotASnapshot(f"{path} is not a snapshot document: it has no `files` object. Nothing was imported.")
        return _decode(document, contents, present)
    except KeyError as error:
        raise BadInput(f"{path} is not a snapshot document: it has no {error}. Nothing was imported.") from None
    except (OSError, EOFError, zlib.error, zstandard.ZstdError, *MALFORMED) as error:
        is_json = isinstance(error, json.JSONDecodeError | UnicodeDecodeError)
        reason = f"it is not valid JSON ({error})" if is_json else getattr(error, "strerror", None) or error
        raise BadInput(f"Could not read {path}: {reason}. Nothing was imported.") from None


def _decode(document: dict[str, Any], contents: dict[str, bytes], present: Table) -> Version:
    # Context Guardian does not document what its hashes cover, so only our own can be checked.
    is_ours = str((document.get("metadata") or {}).get("agent_version")).startswith("ctxguard ")
    table: Table = {}
    for path, file in document["files"].items():
        if not isinstance(file, dict) or not isinstance(file.get("content"), str):
            raise ValueError(f"{path} has no `content` string")
        is_base64 = file.get("encoding") == "base64"
        data = base64.b64decode(file["content"], validate=True) if is_base64 else file["content"].encode()
        digest = digest_of(data)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES // MB} MB")
        if is_ours and file["hash"] != f"sha256:{digest}":
            raise ValueError(f"{path} does not match its hash")
        contents[digest] = data
        mode = file["mode"] if is_ours and "mode" in file else present[path].mode if path in present else 0o644
        table[path] = Entry(digest, len(data), int(mode) & 0o777, None)
    timestamp = timestamp_of(datetime.fromisoformat(document.get("timestamp") or document["id"][:17]))
    own_id = re.fullmatch(rf"{id_for(timestamp)}(-[0-9]{{1,9}})?", str(document.get("id")))
    tags = (check_tag(document["tag"]),) if document.get("tag") else ()
    return Snapshot(own_id[0] if own_id else id_for(timestamp), timestamp, "import", tags), table
