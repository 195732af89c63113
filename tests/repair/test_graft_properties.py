"""The oracle is the old text itself: no detector takes part."""

import random
from collections import Counter
from itertools import count

import pytest

from contextguard.facts.fact import parse
from contextguard.facts.worth import is_structure
from contextguard.loss.graft import put_back
from tests.repair.samples import memory_file

SEEDS = range(150)


def facts_on(text, numbers):
    facts = parse("MEMORY.md", text)[1]
    return [f for f in facts if numbers & set(range(f.block.start, f.block.end)) and not is_structure(f)]


def without(text, numbers):
    return "".join(line for number, line in enumerate(text.splitlines(True)) if number not in numbers)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_any_deleted_lines_come_back_byte_for_byte(newline):
    for seed in SEEDS:
        chance = random.Random(seed)
        old, share = memory_file(chance).replace("\n", newline), chance.random()
        gone = {number for number in range(old.count("\n") + 1) if chance.random() < share}
        if facts := facts_on(old, gone):
            assert put_back(old, facts, without(old, gone)) == old, seed


def test_deleted_blocks_come_back_to_their_places_in_a_file_that_changed_too():
    for seed in SEEDS:
        chance = random.Random(seed)
        old = memory_file(chance) + "\n## Status\n- Hives counted: 14\n"
        blocks = [
            block for block in parse("MEMORY.md", old)[0].blocks[:-2] if block.depth != 1 and block.kind != "field"
        ]
        gone = {number for block in chance.sample(blocks, 2) for number in range(block.start, block.reach)}
        present = without(old, gone).replace("counted: 14", "counted: 16")
        restored = put_back(old, facts_on(old, gone), present)
        assert restored == old.replace("counted: 14", "counted: 16"), seed


def test_whatever_happened_each_fact_is_back_once_and_every_newer_line_stays():
    for seed in SEEDS:
        chance, serial = random.Random(seed), count(1)
        old = memory_file(chance, serial)
        lines = old.splitlines(True)
        gone = {number for number in range(len(lines)) if chance.random() < 0.4}
        present = without(old, gone).splitlines(True)
        newer = [line for line in memory_file(chance, serial).splitlines(True) if line.startswith(("- ", "##"))]
        for line in newer:
            present.insert(chance.randint(0, len(present)), line)
        facts = facts_on(old, gone)
        restored = put_back(old, facts, "".join(present))
        counts = Counter(restored.splitlines(True))
        assert all(counts[line] == 1 for line in newer), seed
        for fact in facts:
            assert all(lines[n].strip(" -\n") in restored for n in range(fact.block.start, fact.block.end)), seed
        assert put_back(old, facts, restored) == restored, seed
