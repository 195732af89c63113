"""Claude Code itself, talking to a scripted model on loopback."""

import json
import os
import re
import subprocess

import pytest

from contextguard.hosts.claude_code import memory_folder as claude_memory_folder
from tests.always_on.real.support import MockModel, program_named_by
from tests.always_on.scene import ALLERGY, MEMORY, PORT, lose
from tests.folder import Folder

CLAUDE, pytestmark = program_named_by("CTXGUARD_TEST_CLAUDE_CODE", "the `claude` program")
NOTE = "these facts went missing"


class Claude:
    def __init__(self, project):
        self.model, self._project, self._tool_calls = MockModel(self._answer), project, []

    def _answer(self, request):
        if request.get("tools") and self._tool_calls:
            name, arguments = self._tool_calls.pop(0)
            block = {"type": "tool_use", "id": f"toolu_{os.urandom(8).hex()}", "name": name, "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}, "tool_use"
        else:
            block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}, "end_turn"
        usage = {"input_tokens": 10, "output_tokens": 1}
        message = {"id": f"msg_{os.urandom(8).hex()}", "type": "message", "role": "assistant", "content": []}
        return [
            {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]

    def run(self, *arguments, tool_calls=()):
        """Returns the last request that the model got, as text."""
        self._tool_calls = list(tool_calls)
        environment = os.environ | {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        command = [CLAUDE, "-p", *arguments, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
        subprocess.run(command, cwd=self._project.root, env=environment, input=b"", check=True, timeout=120)
        assert self._tool_calls == []
        return json.dumps(self.model.requests[-1])


@pytest.fixture
def claude(folder):
    folder.write("CLAUDE.md", "- Deploys need ticket OPS-5512.\n")
    folder.run("hook", "install", "claude-code")
    claude = Claude(folder)
    with claude.model:
        yield claude


@pytest.fixture
def auto_memory(folder):
    workspace = Folder(os.path.dirname(claude_memory_folder(str(folder.root))))
    workspace.write("memory/MEMORY.md", MEMORY)
    return workspace


def test_the_model_is_told_what_its_write_lost_and_can_put_it_back(claude, auto_memory):
    path = str(auto_memory / "memory/MEMORY.md")
    lossy = [("Read", {"file_path": path}), ("Write", {"file_path": path, "content": MEMORY.replace(PORT, "")})]
    prompt = claude.run("Tidy up", tool_calls=lossy)
    assert prompt.count(NOTE) == 1 and re.search(f"{NOTE}.*6391", prompt)

    restore = re.search(r"everything newer: (.*?)\\n", prompt)[1]
    assert NOTE not in claude.run("Put it back", tool_calls=[("Bash", {"command": restore})])
    assert auto_memory.read("memory/MEMORY.md") == MEMORY


def test_an_edit_to_claude_md_is_covered(claude, folder):
    path = str(folder / "CLAUDE.md")
    edit = {"file_path": path, "old_string": "- Deploys need ticket OPS-5512.", "new_string": "- Be brief."}
    prompt = claude.run("Tidy up", tool_calls=[("Read", {"file_path": path}), ("Edit", edit)])
    assert re.search(f"{NOTE}.*OPS-5512", prompt)


def test_a_compaction_takes_a_tagged_snapshot_and_the_model_hears_of_a_loss_afterwards(claude, auto_memory):
    claude.run("Hello")
    auto_memory.append("memory/MEMORY.md", "- Bruno prefers tea.\n")
    claude.run("-c", "/compact")
    assert b"Bruno" in auto_memory.workspace.read("pre-compaction", "memory/MEMORY.md")
    lose(auto_memory, ALLERGY, "memory/MEMORY.md")
    assert re.search(f"{NOTE}.*penicillin", claude.run("-c", "Go on"))
