import re
from pathlib import Path

from tests.dream.helpers import LOG, NEW_FACT

PAGE = Path(__file__).parents[2] / "docs/migrating.md"


def test_the_python_examples_run(folder, monkeypatch):
    folder.write("daily/2031-05-03.md", LOG)
    monkeypatch.chdir(folder.root)
    exec("\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"))), {})
    assert NEW_FACT in folder.read("MEMORY.md")
