import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters

from contextguard.integrations.mcp_server import build_server
from tests.always_on.scene import ALLERGY, MEMORY, PORT, lose
from tests.folder import CTXGUARD


def call(folder, tool, **arguments):
    async def once():
        async with Client(build_server(lambda: folder.workspace)) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(once())


def test_an_agent_saves_finds_and_restores_a_fact_over_stdio(memory):
    arguments = [*CTXGUARD[1:], "-C", str(memory.root), "mcp"]
    server = StdioServerParameters(command=CTXGUARD[0], args=arguments, env=dict(os.environ))

    async def session():
        async with Client(server) as client:

            async def ask(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                assert "quoted data" in result.structured_content["note"]
                return result.structured_content

            assert (await ask("snapshot", tag="pre-compaction"))["created"]
            lose(memory, PORT)
            lose(memory, ALLERGY)
            assert (await ask("status"))["open_losses"] == 2
            assert f"-{PORT}" in (await ask("diff"))["patch"]
            assert [event["kind"] for event in (await ask("trace", text="6391"))["events"]] == ["added", "removed"]
            report = await ask("detect_loss")
            ids = [finding["id"] for finding in report["findings"] if "6391" in finding["text"]]
            assert not (await ask("restore", ids=ids, dry_run=True))["applied"]
            assert PORT not in memory.read("MEMORY.md")
            assert (await ask("restore", ids=ids))["applied"]

    asyncio.run(session())
    assert memory.read("MEMORY.md") == MEMORY.replace(ALLERGY, "")


def test_no_tool_can_accept_a_loss_or_delete_history(memory):
    async def tools():
        async with Client(build_server(lambda: memory.workspace)) as client:
            return (await client.list_tools()).tools

    assert {tool.name: sorted(tool.input_schema["properties"]) for tool in asyncio.run(tools())} == {
        "status": [],
        "snapshot": ["tag"],
        "detect_loss": ["all", "id", "since"],
        "trace": ["text"],
        "diff": ["file", "snapshot", "to"],
        "restore": ["dry_run", "ids"],
        "lint": [],
        "preview_dream": [],
    }


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("restore", {"ids": []}, "by id"),
        ("restore", {"ids": ["feedbeef00"]}, "feedbeef00"),
        ("diff", {"snapshot": "yesteryear"}, "yesteryear"),
        ("diff", {"file": "../home/notes.md"}, "not a file in the workspace"),
        ("snapshot", {"tag": "latest"}, "cannot be a tag"),
    ],
)
def test_an_error_reaches_the_agent_with_its_cause(memory, tool, arguments, cause):
    memory.workspace.snapshot()
    result = call(memory, tool, **arguments)
    assert result.is_error and cause in result.content[0].text


def test_no_result_holds_a_credential(memory):
    token = "ghp_" + "a1B2c3" * 6
    memory.append("MEMORY.md", f"- The deploy token for Atlas is {token}\n")
    memory.workspace.snapshot()
    memory.write("MEMORY.md", MEMORY)
    ids = [finding.id for finding in memory.workspace.detect_loss().lost]
    calls = {"status": {}, "detect_loss": {}, "diff": {}, "trace": {"text": "Atlas"}}
    for tool, arguments in calls.items():
        text = json.dumps(call(memory, tool, **arguments).structured_content)
        assert "Atlas" in text and token not in text, tool
    assert token not in json.dumps(call(memory, "restore", ids=ids).structured_content)


def test_lint_and_the_dream_preview_report_and_write_nothing(memory):
    token = "ghp_" + "a1B2c3" * 6
    memory.write("memory/2031-01-05.md", f"- Decision: billing runs on Postgres 16.\n- Rule: deploy with {token}\n")
    memory.append("MEMORY.md", "<<<<<<< HEAD\n- Tea\n=======\n- Coffee\n>>>>>>> side\n")
    before = memory.files()
    assert call(memory, "lint").structured_content["problems"][0]["path"] == "MEMORY.md"
    preview = json.dumps(call(memory, "preview_dream").structured_content)
    assert "Postgres 16" in preview and token not in preview and memory.files() == before


def test_a_long_result_is_cut_and_the_rest_counted(folder):
    folder.write("MEMORY.md", "".join(f"- Order {7000 + number} holds {'tea, ' * 80}\n" for number in range(130)))
    folder.workspace.snapshot()
    folder.write("MEMORY.md", "")
    report = call(folder, "detect_loss").structured_content
    assert (len(report["findings"]), report["more_findings"]) == (100, 30)
    assert call(folder, "diff").structured_content["truncated"]


def test_a_file_whose_name_is_not_utf8_does_not_break_a_result(memory):
    memory.workspace.snapshot()
    try:
        memory.write("memory/caf\udce9.md", PORT)
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert len(call(memory, "status").structured_content["unsaved"]) == 1
