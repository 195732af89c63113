"""Whatever a consolidator returns, no fact is lost and no number invented."""

import re
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from contextguard import Workspace
from tests.dream.helpers import LOG_PATH
from tests.folder import Folder

FACTS = [
    "- Staging Redis listens on port 8421",
    "- Production Redis listens on port 6391",
    "- Backups run at 02:30 and are kept for 14 days",
    "- Never deploy on a Friday afternoon",
    "- Ask Ines before spending more than $50",
    "- **Courier:** Parcelmoth",
    "- [ ] Renew the lease by 2031-08-19",
    "- Status reports should be short, with bad news first",
    "The wiki lives at wiki.example.org.",
    "- 周三给房东交钥匙",
    "- Оригиналы хранятся в сейфе",
]
# Each log entry, with the only fact that it may push out of the memory.
ENTRIES = {
    "- Staging Redis now listens on port 9310": FACTS[0],
    "- **Courier:** Swiftwick from now on": FACTS[5],
    "- The gateway listens on port 7001": None,
    "- Restarted the mailer 3 times": None,
    "- Invoices must have an order number": None,
}
LINES = [*FACTS, *ENTRIES, "## Notes", "## Obsolete", "```", "---", "", "<!--", "| a | b |"]
WORDS = [*sorted({word for line in LINES for word in line.split()}), "not", "8412", "Zebulon", "after", "~~"]


def words_in(text):
    return re.findall(r"\w+", text.lower())


@st.composite
def rewrites(draw, memory):
    """A memory with lines dropped, added, swapped, joined and reworded, and perhaps cut short."""
    lines = memory.splitlines()
    for _ in range(draw(st.integers(0, 6))):
        at, other = (draw(st.integers(0, len(lines) - 1)) for _ in range(2))
        words = lines[at].split(" ")
        place = draw(st.integers(0, len(words) - 1))
        match draw(st.sampled_from(["drop", "add", "swap", "join", "word", "trim", "noise"])):
            case "drop":
                lines[at] = ""
            case "add":
                lines.insert(at, draw(st.sampled_from(LINES)))
            case "swap":
                lines[at], lines[other] = lines[other], lines[at]
            case "join":
                lines[at], lines[other] = f"{lines[at]}; {lines[other].lstrip('- ')}", ""
            case "word":
                words[place : place + draw(st.integers(0, 1))] = [draw(st.sampled_from(WORDS))]
                lines[at] = " ".join(words)
            case "trim":
                lines[at] = " ".join(words[:place] + words[place + draw(st.integers(1, 4)) :])
            case "noise":
                lines.insert(at, draw(st.text(max_size=20)))
    draft = "\n".join(lines) + "\n"
    return draw(st.sampled_from([draft] * 4 + [draft[: draw(st.integers(0, len(draft)))], draw(st.text())]))


@given(st.data())
def test_every_fact_is_in_memory_or_its_archive_or_the_dream_is_refused(data):
    facts = data.draw(st.lists(st.sampled_from(FACTS), min_size=1, unique=True))
    entries = data.draw(st.lists(st.sampled_from(sorted(ENTRIES)), min_size=1, unique=True))
    memory = "\n".join(["# Memory", "", "## Work", *facts[:4], "", "## Home", *facts[4:]]) + "\n"
    log, draft = "\n".join(entries) + "\n", data.draw(rewrites(memory))
    budget = data.draw(st.sampled_from([None, None, 150]))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Folder(Path(scratch).resolve())
        folder.write("MEMORY.md", memory)
        folder.write(LOG_PATH, log)
        before = folder.files()
        result = Workspace(folder.root, mirror=False).dream(lambda *_: draft, budget=budget)
        after = folder.files()
    if result.refused:
        assert after == before
        return
    assert after.pop(LOG_PATH) == before[LOG_PATH]
    replaced = after.pop("memory/archive/replaced.md", b"").decode()
    standing = b"\n".join(after.values()).decode()
    for fact in facts:
        assert " ".join(words_in(fact)) in " ".join(words_in(standing + replaced)), fact
        if fact not in map(ENTRIES.get, entries):
            assert set(re.findall(r"\d+", fact)) <= set(re.findall(r"\d+", standing)), fact
    assert "8412" not in standing
