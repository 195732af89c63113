"""Commands, Python files and JavaScript modules as consolidators."""

import shutil

import pytest

from tests.dream.helpers import LOG_PATH, MEMORY, NEW_FACT, TOKEN, python_command

DRAFT = f"{MEMORY}- Payment sandbox: office VPN only\n"
JS_FUNCTION = """async (memory, logs) => {
  console.log("thinking");
  if (logs[0].filename !== "2031-05-03.md" || logs[0].date !== "2031-05-03") throw new Error("bad log");
  return logs[0].content.includes("VPN") ? memory + "- Payment sandbox: office VPN only\\n" : "";
}"""
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")


def test_a_command_gets_the_prompt_without_credentials_and_they_are_put_back(day, tmp_path):
    day.append("MEMORY.md", f"- Deploy token: {TOKEN}\n")
    source = (
        f"import re, sys; prompt = sys.stdin.read(); open({str(tmp_path / 'prompt')!r}, 'w').write(prompt);"
        r"print(re.search(r'(?s)<memory-\w+>\n(.*)\n</memory', prompt)[1])"
    )
    report = day.json("dream", "--command", python_command(source))
    prompt = (tmp_path / "prompt").read_text()
    assert NEW_FACT in prompt and "port 8421" in prompt and TOKEN not in prompt
    assert f"- Deploy token: {TOKEN}\n" in day.read("MEMORY.md") and not report["repairs"]["put_back"]


def test_a_command_that_echoes_its_prompt_does_not_get_the_instructions_into_memory(day):
    day.run("dream", "--command", "cat", code=None)
    memory = day.read("MEMORY.md")
    assert MEMORY in memory and "placeholder" not in memory and "You maintain" not in memory and "<log" not in memory


@pytest.mark.parametrize("keyword", ["def", "async def"])
def test_a_python_file_gets_memory_and_logs(day, tmp_path, keyword):
    (path := tmp_path / "mine.py").write_text(
        f"{keyword} consolidate(memory, logs):\n"
        "    print('thinking')\n"
        "    assert (logs[0].filename, logs[0].date) == ('2031-05-03.md', '2031-05-03') and 'VPN' in logs[0].content\n"
        "    return memory + '- Payment sandbox: office VPN only\\n'\n"
    )
    assert day.json("dream", "--consolidator", path)["processed"] == [LOG_PATH]
    assert day.read("MEMORY.md") == DRAFT


@pytest.mark.parametrize(
    ("source", "code", "message"),
    [
        ("def consolidate(memory, logs): raise KeyError('model')", 1, "KeyError('model')"),
        ("def consolidate(memory, logs): pass", 1, "must return a string"),
        ("def consolidate(memory, logs): raise SystemExit(0)", 1, "SystemExit"),
        ("def consolidate(memory, logs): __import__('time').sleep(600)", 1, "no answer"),
        ("def merge(memory, logs): pass", 2, "Could not load"),
        ("def (", 2, "SyntaxError"),
    ],
)
def test_a_python_file_that_fails_changes_nothing(day, tmp_path, source, code, message):
    (path := tmp_path / "mine.py").write_text(source)
    env = {"CTXGUARD_COMMAND_TIMEOUT": "0.1"} if "sleep" in source else {}
    assert message in day.run("dream", "--consolidator", path, code=code, env=env).stderr
    assert day.read("MEMORY.md") == MEMORY


@needs_node
@pytest.mark.parametrize(
    ("name", "export"),
    [
        ("a.js", "module.exports ="),
        ("a.js", "exports.consolidate ="),
        ("a.cjs", "module.exports.default ="),
        ("a.mjs", "export const consolidate ="),
    ],
)
def test_an_agent_dream_module_runs_in_each_export_shape(day, tmp_path, name, export):
    (path := tmp_path / name).write_text(f"{export} {JS_FUNCTION};\n")
    day.json("dream", "--consolidator", path)
    assert day.read("MEMORY.md") == DRAFT


@needs_node
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("module.exports = {}", "exports no function"),
        ("module.exports = () => 7", "must return a string"),
        ("module.exports = () => { throw new Error('no key') }", "no key"),
    ],
)
def test_a_module_that_fails_changes_nothing(day, tmp_path, source, message):
    (path := tmp_path / "a.js").write_text(source)
    assert message in day.run("dream", "--consolidator", path, code=1).stderr
    assert day.read("MEMORY.md") == MEMORY


def test_a_missing_file_is_named(day):
    assert "nowhere.py" in day.run("dream", "--consolidator", "nowhere.py", code=2).stderr


def test_nothing_that_a_python_file_prints_gets_into_the_json(day, tmp_path):
    (path := tmp_path / "mine.py").write_text(
        "import atexit, os, sys\n"
        "atexit.register(print, 'bye')\n"
        "def consolidate(memory, logs):\n"
        "    os.system('echo child'); print('direct', file=sys.__stdout__)\n"
        "    return memory\n"
    )
    assert day.json("dream", "--consolidator", path)["processed"] == [LOG_PATH]
