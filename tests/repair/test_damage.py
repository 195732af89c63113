import subprocess
import sys

import pytest

from contextguard.loss.damage import damage_in, undamaged
from tests.repair.samples import DAMAGED, ENTRIES, MEMORY, TOPIC, as_bytes

HEALTHY = {
    "memory": MEMORY,
    "CRLF": MEMORY.replace("\n", "\r\n"),
    "front matter": TOPIC,
    "entries": ENTRIES + "\n§\nThe lease is under § 535, third clause",
    "talk of escapes": "- Join with \\n, never \\r\\n\n- Paragraphs end in \\n\\n\n- Run `printf 'a\\n- b'`\n",
    "pasted JSON": '- The reply:\n  "body": "Done:\\n- one\\n- two"\n',
    "a code block": "```\n<<<<<<< HEAD\na\\n- b\n=======\n>>>>>>> main\n     1\t# x\n     2\t- y\n```\n",
    "years": "2024: moved house\n2025: new job\n2026: a dog\n",
    "a numbered table": "id|name\n-|-\n1|oak\n2|ash\n3|elm\n",
    "accents and quotes": "- NÃO apagar «café» à São João; „Größe“ 5×²\n- Мы в РФ, «СССР», Рёв\n- 涓涓细流，鏖战\n",
    "talk of mojibake": "- If you see `Ã©`, the file was misread\n",
    "an underlined title": "Title\n=======\n\n> > > > > > > deep\n",
    "a rule at the top": "---\nDate: Monday\n\nNotes follow.\n",
    "repeated log entries": "## Check\n- inbox empty\n- calendar clear\n\n" * 5,
    "links": "- [a](here.md) [b](https://example.org/x.md) `[c](sample.md)` [d](../outside.md) [e](here.md#top)\n",
}


def found(data, previous=None):
    return damage_in("MEMORY.md", as_bytes(data), previous and as_bytes(previous), "here.md".__eq__)


@pytest.mark.parametrize(("kind", "healthy", "damaged"), DAMAGED.values(), ids=DAMAGED)
def test_damage_is_named_by_its_cause(kind, healthy, damaged):
    assert found(damaged, healthy)[0].kind == kind
    assert found(healthy, damaged) == []


@pytest.mark.parametrize("text", HEALTHY.values(), ids=HEALTHY)
def test_a_healthy_file_is_quiet(text):
    assert found(text) == found(text, text) == []
    assert undamaged(text) is text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- Hives: 14\n", "- Hives: 1\n"),
        ("- The alarm is set (panel behind the coats)\n", "- The alarm is set"),
        (MEMORY, MEMORY[: MEMORY.index("- Rent")]),
        (ENTRIES, ENTRIES.rpartition("\n§")[0]),
        ("- 好吗？\n", "- 好吗?\n"),
    ],
)
def test_an_edit_is_no_damage(old, new):
    assert found(new, old) == []


def test_a_link_is_read_from_its_folder_or_from_the_root():
    index = b"- [a](a.md)\n- [a](memory/a.md)\n- [b](b.md)\n"
    assert [each.line for each in damage_in("memory/MEMORY.md", index, None, "memory/b.md".__ne__)] == [3]


def test_a_dead_link_names_its_file_and_line():
    (damage,) = found("- [a](here.md)\n- [b](topics/router%20limits.md)\n")
    assert (damage.line, damage.end_line) == (2, 2)
    assert "topics/router limits.md" in damage.message


@pytest.mark.parametrize("name", ["one escaped line", "arrows", "cat -n", "colons", "latin-1"])
def test_undamaged_gives_the_text_back(name):
    assert undamaged(DAMAGED[name][2]) == MEMORY


def test_undamaged_keeps_both_sides_of_a_conflict_on_their_lines():
    assert undamaged("<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> main\n") == "\n- a\n\n- b\n\n"


def test_ftfy_is_not_imported_for_healthy_text():
    program = f"import sys, contextguard.loss.damage as d; d.undamaged({MEMORY!r}); sys.exit('ftfy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
