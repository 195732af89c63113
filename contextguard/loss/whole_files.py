"""Files that need no judging fact by fact: moved intact, deleted backups, and a clear-out of very many."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice

from contextguard.disk import read_bytes
from contextguard.facts.credentials import mask, secrets_in
from contextguard.facts.text import contains, read_text
from contextguard.history.repository import Repository
from contextguard.history.table import Table
from contextguard.loss.boards import is_rolling
from contextguard.loss.findings import Finding, Spot, finding_id
from contextguard.store.codec import digest_of
from contextguard.tracking import NEVER_ENTERED, is_plain_path

# When the deleted files hold more than this, each of them is one finding.
CLEAR_OUT_BYTES = 300_000
# A deleted file was merged into another if that gained this share of its lines.
MERGED = 0.2
MOST_FOLDERS, MOST_POINTERS = 2_000, 20
NAMED_FILE = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.md\b")


def judge_whole_files(
    repository: Repository,
    before: Mapping[str, str],
    after: Mapping[str, str],
    old: Table,
    new: Table,
    pinned: Collection[str],
) -> list[Finding]:
    deleted = [path for path in before if path not in after and before[path].strip()]
    if not deleted:
        return []
    host, findings = repository.host, []
    twins = {new[path].digest: path for path in after}
    twins = (
        dict(_untracked_twins(repository.root, [old[path] for path in deleted if old[path].digest not in twins], new))
        | twins
    )
    is_clear_out = (
        sum(old[path].size for path in deleted if old[path].digest not in twins and not is_rolling(path))
        > CLEAR_OUT_BYTES
    )
    written = {line for text in after.values() for line in text.split("\n")} if is_clear_out else set()
    for path in deleted:
        twin, lines = twins.get(old[path].digest), before[path].split("\n")
        if (host.loads(path) and not (twin and twin not in new)) or any(contains(before[path], pin) for pin in pinned):
            continue
        statements = [line for line in lines if line.strip() and line[0] != "#"] or [
            line for line in lines if line.strip()
        ]
        if (
            twin
            or is_rolling(path)
            or (is_clear_out and sum(map(written.__contains__, statements)) < MERGED * len(statements))
        ):
            text = mask(statements[0], secrets_in("\n".join(lines[: lines.index(statements[0]) + 3]))).strip(" -*")[
                :200
            ]
            end = len(lines) - (not lines[-1])
            finding = Finding(finding_id(path, old[path].digest), "lost", path, 1, end, text, kind="file")
            findings.append(
                _moved(finding, twin, is_unloaded=host.loads(path)) if twin else _deleted(finding, len(statements))
            )
    return findings


def _moved(finding: Finding, twin: str, *, is_unloaded: bool) -> Finding:
    finding = finding._replace(verdict="moved", now=Spot(twin, 1, finding.text), reason=f"the whole file is now {twin}")
    return finding._replace(verdict="demoted", alerts=True, lasting=True, importance=5) if is_unloaded else finding


def _deleted(finding: Finding, statements: int) -> Finding:
    lasting, missing = not is_rolling(finding.path), (f"file: all {statements:,} lines",)
    return finding._replace(
        missing=missing, reason="the file was deleted", alerts=lasting, lasting=lasting, importance=2
    )


def pointed_to(repository: Repository, before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """The text of each untracked markdown file in the workspace that a new line names. Facts may have moved there."""
    texts = {}
    for path, text in ((path, text) for path, text in after.items() if ".md" in text):
        added = "\n".join(
            line for line in set(text.split("\n")).difference(before.get(path, "").split("\n")) if ".md" in line
        )
        for name in sorted({name.rstrip(".") for name in NAMED_FILE.findall(added)})[:MOST_POINTERS]:
            for target in {name, os.path.normpath(os.path.join(os.path.dirname(path), name))}:
                full = f"{repository.root}/{target}"
                if is_plain_path(target) and not repository.tracker.tracks(target) and os.path.realpath(full) == full:
                    with suppress(OSError):
                        if os.path.isfile(full) and os.path.getsize(full) < CLEAR_OUT_BYTES:
                            texts[target] = read_text(read_bytes(full))
    return texts


def _untracked_twins(
    root: str, entries: Collection[tuple[str, int, int, str | None]], tracked: Table
) -> Iterator[tuple[str, str]]:
    """The digest and path of each file in the workspace that is not tracked, and may be one of those deleted."""
    sizes = {size for _, size, _, _ in entries}
    for folder, folders, names in islice(os.walk(root), MOST_FOLDERS if sizes else 0):
        folders[:] = sorted(set(folders) - NEVER_ENTERED - {"node_modules"})
        for path in (f"{folder}/{name}" for name in names if name.lower().endswith(".md")):
            with suppress(OSError):
                if (
                    (inside := path[len(root) + 1 :]) not in tracked
                    and os.lstat(path).st_size in sizes
                    and os.path.isfile(path)
                ):
                    yield digest_of(read_bytes(path)), inside
