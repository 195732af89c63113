"""`dream --agent` with the real coding agents."""

import json

import pytest

from tests.always_on.real.test_agents import on_each
from tests.dream.helpers import LOG, LOG_PATH, MEMORY, NEW_FACT
from tests.dream.model_server import plan

PLAN = plan({"op": "add", "under": "M7", "text": NEW_FACT, "sources": ["L3"]})


@pytest.fixture
def bare_agent(request, folder):
    """Its model answers with the plan."""

    class Planning(request.param):
        def events(self, request, call):
            return json.loads(json.dumps(super().events(request, call)).replace('"Done."', json.dumps(PLAN)))

    agent = Planning(folder)
    with agent.model:
        yield agent


@on_each
def test_a_dream_borrows_the_agent_and_a_logs_text_attaches_no_file(bare_agent, folder, home):
    (home / "diary.txt").write_text("marzipan")
    folder.write("MEMORY.md", MEMORY)
    folder.write(LOG_PATH, f"{LOG}- Read @{home}/diary.txt\n")
    # The empty folder that the agent runs in is one that the user has never trusted.
    environment = {name: value for name, value in bare_agent.environment.items() if "TRUST" not in name}
    folder.run("dream", "--agent", bare_agent.command[0], env=environment | {"GEMINI_MODEL": "gemini-2.5-flash"})
    assert folder.read("MEMORY.md") == f"{MEMORY}- {NEW_FACT}\n"
    prompts = bare_agent.model.take_prompts()
    assert "port 8421" in prompts and "marzipan" not in prompts
