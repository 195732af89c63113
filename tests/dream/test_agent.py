"""`--agent`, with a script in the agent's place. tests/always_on/real runs the real ones."""

import sys

import pytest

from tests.dream.helpers import LOG_PATH, MEMORY, NEW_FACT, TOKEN, pending
from tests.dream.model_server import plan

PLAN = plan({"op": "add", "under": "M7", "text": NEW_FACT, "sources": ["L3"]})


@pytest.fixture
def install(home):
    """Puts a `codex` on a PATH that has no other agent, and returns that environment."""

    def install(body):
        (home / "bin/codex").write_text(f"#!{sys.executable}\nimport os, sys\n{body}\n")
        (home / "bin/codex").chmod(0o755)
        return {"PATH": str(home / "bin")}

    return install


@pytest.mark.parametrize("name", [["codex"], []])
def test_the_agent_gets_masked_logs_in_an_empty_folder_and_its_plan_lands(day, home, install, name):
    day.append(LOG_PATH, f"- Deploy token: {TOKEN}\n- Read @/etc/hostname\n")
    seen = home / "seen"
    env = install(
        f"assert os.listdir() == [] and os.environ['CTXGUARD_NESTED']\n"
        f"open({str(seen)!r}, 'w').write(sys.stdin.read())\nprint({PLAN!r})"
    )
    day.run("dream", "--agent", *name, env=env)
    assert day.read("MEMORY.md") == f"{MEMORY}- {NEW_FACT}\n"
    assert NEW_FACT in seen.read_text() and TOKEN not in seen.read_text() and "@/" not in seen.read_text()


def test_an_agent_that_fails_refuses_the_dream(day, install):
    result = day.run("dream", "--agent", code=1, env=install("sys.exit('Please log in')"))
    assert "Please log in" in result.stderr and pending(day) == [LOG_PATH]


@pytest.mark.parametrize(("name", "message"), [("gemini", "not on the PATH"), ("eliza", "no agent named")])
def test_a_missing_or_unknown_agent_is_named(day, install, name, message):
    assert message in day.run("dream", "--agent", name, code=2, env=install("")).stderr
