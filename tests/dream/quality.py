"""Score the built-in consolidator on model-labelled cases: python -m tests.dream.quality [CASE ...]

A case is a MEMORY.md and some logs, each after a line `@@ PATH`. A line may end in `⟦label: probe⟧`.
After one dream for each log, every probe is looked up in the memory.
"""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from contextguard.dream.options import DreamOptions
from contextguard.dream.run import run_dream
from contextguard.history.repository import Repository
from tests.folder import Folder

CASES = sorted(Path(__file__).with_name("cases").glob("*.case"))
LABEL = re.compile(r" ⟦(\w+): (.*)⟧")


def measure(cases, on_miss=lambda *_: None):
    found, total = Counter(), Counter()
    for case in cases:
        text = Path(case).read_text(encoding="utf-8")
        files = dict(part.split("\n", 1) for part in re.split("(?m)^@@ ", LABEL.sub("", text))[1:])
        with tempfile.TemporaryDirectory() as scratch:
            folder = Folder(Path(scratch).resolve())
            for path, content in files.items():
                folder.write(path, content)
                run_dream(Repository(str(folder.root), mirror=False), DreamOptions())
            memory = folder.read("MEMORY.md")
        found["size"] += len(memory.encode()) - len(files.pop("MEMORY.md").encode())
        total["size"] += len("".join(files.values()).encode())
        for label, probe in LABEL.findall(text):
            is_there = memory.count(probe) > (label == "repeat")
            found[label] += is_there
            total[label] += 1
            if is_there != (label == "durable"):
                on_miss(Path(case).stem, label, probe)
    return {label: round(found[label] / total[label], 3) for label in sorted(total)}


if __name__ == "__main__":
    print(measure(sys.argv[1:] or CASES, on_miss=print))
