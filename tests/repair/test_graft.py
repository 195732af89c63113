import pytest

from contextguard.facts.fact import parse_facts
from contextguard.loss.graft import put_back
from tests.loss.changes import bullets

A, B, C = "Plumber comes on 14 March", "Gate code changed to 7719", "Ordered 40 kg of lime plaster"
D, E = "Talked about the summer trip to the lakes and who will drive", "Drafted the newsletter for the allotment club"
TABLE = "| Who | Phone |\n|---|---|\n| Vet | 0142 |\n"
RULES = "Standing rules:\n1. Gate is locked at dusk.\n2. Search engine is {}.\n3. Gate keys hang in the shed."

# The old text, the present text, and the result. The lost facts are those that speak of a gate.
PLACES = {
    "between its neighbours": (bullets(A, B, C), bullets(D, A, C, E), bullets(D, A, B, C, E)),
    "before what overwrote it": (f"# Day\n\n- {B}\n", f"# Day\n\n- {D}\n", f"# Day\n\n- {B}\n- {D}\n"),
    "with the title": (f"# Day\n\n- {B}\n", f"- {D}\n", f"# Day\n\n- {B}\n- {D}\n"),
    "with its entry in a log": (
        f"# Day\n\n## 09:00\n- {B}\n",
        f"# Day, again\n\n## 18:00\n- {D}\n",
        f"# Day, again\n\n## 09:00\n- {B}\n\n## 18:00\n- {D}\n",
    ),
    "under its moved heading": (
        f"## House\n- {B}\n\n## Club\n- {E}\n",
        f"## Club\n- {E}\n\n## House\n- {D}\n",
        f"## Club\n- {E}\n\n## House\n- {B}\n- {D}\n",
    ),
    "under its renamed heading": (f"## House\n- {A}\n- {B}\n", f"## Home\n- {A}\n", f"## Home\n- {A}\n- {B}\n"),
    "not under another project's heading": (
        f"## Barn\n### Notes\n- {B}\n## Club\n- {E}\n",
        f"## Club\n- {E}\n### Notes\n- {D}\n",
        f"## Barn\n### Notes\n- {B}\n## Club\n- {E}\n### Notes\n- {D}\n",
    ),
    "with its lead-in": (f"- {A}\n\nAccess:\n\n- {B}\n- {C}\n", f"- {A}\n", f"- {A}\n\nAccess:\n\n- {B}\n"),
    "in a spaced list": (f"- {A}\n\n- {B}\n\n- {C}\n", f"- {A}\n\n- {D}\n", f"- {A}\n\n- {B}\n\n- {D}\n"),
    "at its siblings' indent": (f"- House\n  - {B}\n", f"- House\n    - {D}\n", f"- House\n    - {B}\n    - {D}\n"),
    "with its table's head": (
        f"- {A}\n\n{TABLE}| Gate man | 0977 |\n",
        f"- {A}\n",
        f"- {A}\n\n| Who | Phone |\n|---|---|\n| Gate man | 0977 |\n",
    ),
    "not under reordered columns": (
        f"{TABLE}| Gate man | 0977 |\n",
        "| Phone | Who |\n|---|---|\n| 0142 | Vet |\n",
        "| Who | Phone |\n|---|---|\n| Gate man | 0977 |\n\n| Phone | Who |\n|---|---|\n| 0142 | Vet |\n",
    ),
    "in its whole code block": (
        f"- {A}\n\n```sh\nif up; then\n  ssh gate\nfi\n```\n\n- {C}\n",
        f"- {A}\n",
        f"- {A}\n\n```sh\nif up; then\n  ssh gate\nfi\n```\n",
    ),
    "with all the front matter": (
        f"---\nname: x\ndescription: {B}\ntype: user\n---\n\n- {A}\n",
        f"- {D}\n",
        f"---\nname: x\ndescription: {B}\ntype: user\n---\n\n- {D}\n",
    ),
    "as a comment beside its YAML key": (
        f"---\ndescription: {B}\n---\n",
        f"---\ndescription: {D}\n---\n",
        f"---\ndescription: {D}\n# description: {B}\n---\n",
    ),
    "in place of its trimmed form": (
        "1. Staging gate listens on port 6391\n",
        f"- {D}\n- Staging has a gate\n",
        f"- {D}\n- Staging gate listens on port 6391\n",
    ),
    "in place of its cut form": (f"- {A}\n- {B}\n", f"- {A}\n- {B[:-2]}", f"- {A}\n- {B}\n"),
    "beside a form that gained something": (
        "- The gate listens on port 6391\n",
        "- The gate listens, says Ingrid\n",
        "- The gate listens on port 6391\n- The gate listens, says Ingrid\n",
    ),
    "not over a line of another section": (
        f"## Barn\n- {B}, by Ingrid\n",
        f"## Club\n- {B}\n",
        f"## Barn\n- {B}, by Ingrid\n## Club\n- {B}\n",
    ),
    "as its whole line when all of that is gone": (f"*{D}. {B}.*\n", f"- {A}\n", f"*{D}. {B}.*\n- {A}\n"),
    "under the heading that gave it its sense": (f"## Never\n- {B}\n", f"- {B}\n", f"## Never\n- {B}\n"),
    "in its paragraph": (f"{D}. {B}. {E}.\n", f"{D}. {E}.\n", f"{D}. {B}. {E}.\n"),
    "after a paragraph that gained something": (f"{D}. {B}.\n", f"{D}. {A}.\n", f"{D}. {A}.\n{B}.\n"),
    "with its wrapped rest": (
        f"- Gate first,\n  then the barn\n- {C}\n",
        f"- {D}\n",
        f"- Gate first,\n  then the barn\n- {D}\n",
    ),
    "not into a wrapped sentence": (
        f"The plough is kept in\nthe barn, oiled.\n{B}.\n",
        "The plough is kept in\nthe barn and is\noiled.\n",
        f"The plough is kept in\nthe barn and is\noiled.\n{B}.\n",
    ),
    "with its host's marker": (
        f"- {A}\n<!-- openclaw-memory-promotion:x -->\n- {B}\n- {C}\n",
        f"- {A}\n",
        f"- {A}\n<!-- openclaw-memory-promotion:x -->\n- {B}\n",
    ),
    "as a whole entry": (f"{A}\n§\n{B}\n{C}\n§\n{E}", f"{A}\n§\n{D}", f"{A}\n§\n{B}\n{C}\n§\n{D}"),
    "as the first entry": (f"{B}\n§\n{C}", D, f"{B}\n§\n{D}"),
    "within its entry": (
        f"{A}\n§\n{RULES.format('Kagi')}",
        f"{A}\n§\n2. Search engine is Brave.",
        f"{A}\n§\n{RULES.format('Brave')}",
    ),
    "in the present line endings": (bullets(A, B), f"- {A}\r\n- {D}\r\n", f"- {A}\r\n- {B}\r\n- {D}\r\n"),
    "after an unfinished line": (bullets(A, B, C), f"- {A}", bullets(A, B)),
}


@pytest.mark.parametrize(("old", "present", "restored"), PLACES.values(), ids=PLACES)
def test_a_fact_goes_back(old, present, restored):
    facts = [fact for fact in parse_facts("MEMORY.md", old) if "gate" in fact.key]
    assert put_back(old, facts, present) == restored
    assert put_back(old, facts, restored) == restored
