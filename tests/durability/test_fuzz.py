"""Mangled packs, markdown and imports may raise our own errors, and nothing else.

Each test runs a fixed number of seeded cases, or goes on for FUZZ_SECONDS.
"""

import copy
import gzip
import json
import os
import random
import shutil
import time
from collections import Counter
from itertools import count, takewhile

import pytest
import zstandard

from contextguard import CtxguardError
from contextguard.facts.credentials import mask
from contextguard.facts.details import details_of
from contextguard.facts.fact import parse_facts
from contextguard.facts.text import split_lines
from contextguard.facts.worth import matters
from contextguard.store.codec import compress, decompress, digest_of
from contextguard.store.pack import HEADER, PackName
from tests.history.tools import packs_of, save_versions, scratch_folder

ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 2**70, float("inf"), float("nan"), [], {}, [[]], [None], {"": None}, ["a", 1, 1, 1]),
    *("", " ", "a", "\0", "\ud800", "\udcff", "../x.md", "/x.md", "memory/../../x.md", "x" * 300, "0" * 64),
    *("0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59Z", "2026-04-05T060000", "snapshot", "amend", "base64"),
]
MARKDOWN = [
    *("# ", "## ", "- ", "  - ", "\t* ", "1. ", "> ", "- [x] ", "```", "~~~", "---", "§", "|", "|---|---|", "**", "`"),
    *("<!--", "-->", "<!-- openclaw:dreaming:rem:start -->", "<!-- openclaw:dreaming:rem:end -->", "[a](b.md)", "("),
    *(
        "\n",
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        "\u2028",
        "\x0c",
        "\x1b[2J",
        "\ufeff",
        " ",
        ": ",
        ". ",
        "。",
        "、",
        "name:",
    ),
    *(
        "Redis",
        "never",
        "6391",
        "2026-04-05",
        "1,5",
        "²",
        "٣",
        "½",
        "9" * 5000,
        "周三给房东交钥匙",
        "Ёлка",
        "İ",
        "🙂",
        "é",
    ),
]


def cases(quick):
    seconds = float(os.environ.get("FUZZ_SECONDS", 0))
    deadline = time.monotonic() + seconds
    for seed in takewhile(lambda _: time.monotonic() < deadline, count()) if seconds else range(quick):
        try:
            yield random.Random(seed)
        except GeneratorExit:
            print(f"stopped at seed {seed}")
            raise
    print(f"{seed + 1} cases")


def mangle_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        data[start : start + rng.choice([0, 1, 1, 4, len(data)])] = rng.randbytes(rng.choice([0, 1, 1, 4]))
    return bytes(data)


def mangle_json(value, rng):
    """Change, drop or rename one part, at any depth."""
    if not value or not isinstance(value, list | dict) or rng.random() < 0.05:
        return rng.choice(ODD_VALUES)
    value = copy.copy(value)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (roll := rng.random()) < 0.1:
        del value[key]
    elif roll < 0.2 and isinstance(value, dict):
        value[str(rng.choice(ODD_VALUES))] = value.pop(key)
    else:
        value[key] = mangle_json(value[key], rng)
    return value


def mangle_pack(data, rng):
    """Mostly behind the checksums, which would stop nearly every random change from reaching the parsers."""
    if rng.random() < 0.2:
        return mangle_bytes(data, rng)
    *start, records, index, replaces = HEADER.unpack_from(data)
    sections, position = [], HEADER.size
    for length in (records, index, replaces):
        sections.append(decompress(data[position : position + length]))
        position += length
    number = rng.choice([number for number in (0, 0, 0, 1, 1, 2) if sections[number]])
    lines = sections[number].splitlines()
    line = rng.randrange(len(lines))
    lines[line] = json.dumps(mangle_json(json.loads(lines[line]), rng)).encode()
    sections[number] = b"\n".join(lines)
    frames = list(map(compress, sections))
    return b"".join([HEADER.pack(*start, *map(len, frames)), *frames, data[position:]])


def replace_a_pack(store, rng):
    pack = rng.choice(packs_of(store))
    data = mangle_pack(pack.read_bytes(), rng)
    pack.unlink()
    pack.with_name(str(PackName.parse(pack.name)._replace(checksum=digest_of(data)[:16]))).write_bytes(data)


def attempt(outcomes, *actions):
    for action in actions:
        try:
            action()
            outcomes["done"] += 1
        except CtxguardError:
            outcomes["refused"] += 1


def use(workspace, outcomes):
    def export_all():
        for snapshot in workspace.list():
            for path, file in workspace.export(snapshot.id)["files"].items():
                assert file["hash"] == f"sha256:{workspace.show(snapshot.id).files[path].digest}"

    attempt(
        outcomes,
        export_all,
        lambda: workspace.diff("latest~1").patch(),
        workspace.status,
        workspace.check,
        lambda: workspace.rollback("latest~1"),
        workspace.snapshot,
        lambda: workspace.prune(keep=2),
    )


@pytest.fixture
def sample(folder, monkeypatch):
    monkeypatch.setenv("CTXGUARD_MIRROR", "off")
    folder.write("memory/2026-04-05.md", "- Decided to use Postgres 16 for the billing service\n")
    folder.write("memory/binary.md", b"\xff\0")
    save_versions(folder, 3)
    folder.workspace.prune(keep=2)
    folder.workspace.dream()
    folder.workspace.tag("latest", "good")
    return folder


def test_a_mangled_pack_raises_only_our_own_errors(sample, tmp_path):
    outcomes = Counter()
    for rng in cases(100):
        with scratch_folder(tmp_path) as folder:
            shutil.copytree(sample.root, folder.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("cache"))
            replace_a_pack(folder.store, rng)
            use(folder.workspace, outcomes)
    assert min(outcomes["done"], outcomes["refused"]) > 20


def test_a_mangled_import_raises_only_our_own_errors_and_leaves_a_sound_store(sample, tmp_path):
    ours = sample.workspace.export("latest")
    foreign = ours | {"metadata": {"agent_version": "1.0"}}
    wrappers = {"json": bytes, "json.gz": gzip.compress, "json.zst": zstandard.compress}
    imports, later = Counter(), Counter()
    for rng in cases(120):
        with scratch_folder(tmp_path) as folder:
            save_versions(folder, 1)
            ending = rng.choice([*wrappers, "store"])
            source = folder.root.with_name(f"source.{ending}")
            if ending == "store":
                replace_a_pack(shutil.copytree(sample.store, source), rng)
            else:
                data = wrappers[ending](json.dumps(mangle_json(rng.choice([ours, foreign]), rng)).encode())
                source.write_bytes(mangle_bytes(data, rng) if rng.random() < 0.2 else data)
            workspace, before = folder.workspace, folder.files()
            attempt(imports, lambda workspace=workspace, source=source: workspace.import_snapshots(source))
            assert folder.files() == before
            assert workspace.check().ok
            use(workspace, later)
            assert set(folder.root.parent.iterdir()) == {folder.root, source}
    assert min(imports["done"], imports["refused"]) > 10


def test_any_text_gives_facts_that_point_into_it():
    found = 0
    for rng in cases(1500):
        text = "".join(rng.choices(MARKDOWN, k=rng.randint(1, 60)))
        if rng.random() < 0.3:
            text = mangle_bytes(text.encode(), rng).decode(errors="replace")
        for fact in parse_facts("MEMORY.md", text):
            found += 1
            _ = fact.terms, fact.subject, fact.label, details_of(fact.text), matters(fact), mask(fact.text)
            assert 1 <= fact.line <= fact.end_line <= len(split_lines(text))
    assert found > 1000
