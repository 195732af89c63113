"""The text that each host's tool calls would leave."""

import json

import pytest

from contextguard.hosts import HOSTS
from contextguard.hosts.shared.writes import edit, patch

OLD = "# Ops\n- one\n- two\n\n# Home\n- one\n"


def patched(*rows):
    return "\n".join(["*** Begin Patch", *rows, "*** End Patch"])


def in_settings_shape(name, **arguments):
    return {"hook_event_name": name, "tool_input": arguments}


@pytest.mark.parametrize(
    ("host", "payload"),
    [
        ("claude-code", in_settings_shape("PreToolUse", file_path="A.md", content="- 1\n- two\n")),
        ("claude-code", in_settings_shape("PreToolUse", file_path="A.md", old_string="one", new_string="1")),
        (
            "claude-code",
            in_settings_shape("PreToolUse", file_path="A.md", edits=[{"old_string": "one", "new_string": "1"}]),
        ),
        ("codex", in_settings_shape("PreToolUse", command=patched("*** Update File: A.md", "@@", "-- one", "+- 1"))),
        ("gemini", in_settings_shape("BeforeTool", file_path="A.md", content="- 1\n- two\n")),
        ("gemini", in_settings_shape("BeforeTool", file_path="A.md", old_string="one", new_string="1")),
        ("copilot", {"toolName": "create", "toolArgs": {"path": "A.md", "file_text": "- 1\n- two\n"}}),
        ("copilot", {"toolName": "edit", "toolArgs": json.dumps({"path": "A.md", "old_str": "one", "new_str": "1"})}),
        ("copilot", {"toolName": "apply_patch", "toolArgs": patched("*** Add File: A.md", "+- 1", "+- two")}),
        ("opencode", {"moment": "before", "args": {"filePath": "A.md", "content": "- 1\n- two\n"}}),
        ("opencode", {"moment": "before", "args": {"filePath": "A.md", "oldString": "one", "newString": "1"}}),
        ("opencode", {"moment": "before", "args": {"patchText": patched("*** Update File: A.md", "-- one", "+- 1")}}),
    ],
)
def test_each_hosts_calls_are_understood(host, payload):
    event = HOSTS[host].hooks.parse(payload)
    (write,) = event.writes
    assert (event.moment, write.path, write.rebuild("- one\n- two\n")) == ("before", "A.md", "- 1\n- two\n")


@pytest.mark.parametrize(
    ("text", "replacement", "result"),
    [
        ("a a", ("a", "b", False), "b a"),
        ("a a", ("a", "b", True), "b b"),
        ("a\r\nb\r\nc\r\n", ("a\nb\n", "x\n", False), "x\r\nc\r\n"),
        ("  a  \n  b\nc\n", ("a\nb", "x", False), "x\nc\n"),
        (None, ("", "new", False), "new"),
    ],
)
def test_an_edit(text, replacement, result):
    assert edit("A.md", [replacement]).rebuild(text) == result


@pytest.mark.parametrize(
    ("rows", "result"),
    [
        (["@@ # Home", "-- one"], "# Ops\n- one\n- two\n\n# Home\n"),
        (["@@", "-- one", "*** End of File"], "# Ops\n- one\n- two\n\n# Home\n"),
        (["@@", " - two", "", "-# Home", "+# Flat"], OLD.replace("Home", "Flat")),
        (["@@", "-- one", "@@", "-- one", "+- 1"], "# Ops\n- two\n\n# Home\n- 1\n"),
        (["@@", "+- last"], OLD + "- last\n"),
    ],
)
def test_a_patch(rows, result):
    (write,) = patch(patched("*** Update File: A.md", *rows))
    assert write.rebuild(OLD) == result


def test_a_patch_can_move_and_delete_files():
    text = patched("*** Update File: A.md", "*** Move to: B.md", "@@", "-- two", "*** Delete File: C.md")
    results = [(write.path, write.source, write.rebuild(OLD)) for write in patch(text)]
    assert results == [("A.md", None, None), ("B.md", "A.md", OLD.replace("- two\n", "")), ("C.md", None, None)]


@pytest.mark.parametrize(
    "write", [edit("A.md", [("three", "", False)]), *patch(patched("*** Update File: A", "-three"))]
)
def test_a_call_that_does_not_apply_gives_no_text(write):
    with pytest.raises(ValueError, match="not in the file"):
        write.rebuild(OLD)
