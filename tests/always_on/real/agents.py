"""The real coding agents, each set up to talk to a scripted model on loopback, with updates and telemetry off.

Each runs in the mode in which a user lets it edit the project's files unasked. None is allowed anything more.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.always_on.real.support import MockModel


def serial():
    return os.urandom(8).hex()


class Agent:
    """`calls` are a tool's name and arguments. The model makes them one after another, and then says it is done."""

    file = "AGENTS.md"

    def __init__(self, project):
        self.project, self.home, self.path = project, Path.home(), str(project / self.file)
        self.model, self._calls, self._heard = MockModel(self._answer), [], None
        self.environment = {}
        self.prepare()

    def settings(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text if isinstance(text, str) else json.dumps(text))

    def _answer(self, request):
        if not request.get("tools"):
            return self.events(request, None)
        self._heard = request
        return self.events(request, self._calls.pop(0) if self._calls else None)

    def start(self, command, prompt=""):
        environment = os.environ | self.environment | {"PWD": str(self.project.root)}
        command = [shutil.which(command[0]), *command[1:]]
        done = subprocess.run(
            command, cwd=self.project.root, env=environment, input=prompt, capture_output=True, text=True, timeout=240
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def run(self, *calls, options=()):
        """Returns the last request that the model got, as text. `shown` is what the user was shown."""
        self._calls = list(calls)
        done = self.start([*self.command, *options])
        self.shown = done.stdout + done.stderr
        assert self._calls == [], self.shown
        return json.dumps(self._heard, ensure_ascii=False)

    def trust_hooks(self):
        pass

    def read(self):
        """The calls that the host wants before a write."""
        return []


class ClaudeCode(Agent):
    name, file = "claude-code", "CLAUDE.md"
    command = (
        "claude",
        "-p",
        "Go on",
        "--permission-mode",
        "acceptEdits",
        "--output-format",
        "stream-json",
        "--verbose",
    )

    def prepare(self):
        self.environment = {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def read(self):
        return [("Read", {"file_path": self.path})]

    def write(self, _, text):
        return "Write", {"file_path": self.path, "content": text}

    def edit(self, old, new):
        return "Edit", {"file_path": self.path, "old_string": old, "new_string": new}

    def events(self, request, call):
        if call:
            block = {"type": "tool_use", "id": f"toolu_{serial()}", "name": call[0], "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}, "tool_use"
        else:
            block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}, "end_turn"
        usage = {"input_tokens": 10, "output_tokens": 1}
        message = {"id": f"msg_{serial()}", "type": "message", "role": "assistant", "content": []}
        return [
            {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]


class Codex(Agent):
    name = "codex"
    command = ("codex", "exec", "-s", "workspace-write", "Go on")

    def prepare(self):
        self.environment = {"MOCK_KEY": "dummy"}
        self.settings(
            ".codex/config.toml",
            'model = "gpt-5.5"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
            "analytics.enabled = false\nfeatures = { plugins = false, apps = false }\n"
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{self.model.url}/v1"\n'
            'wire_api = "responses"\nenv_key = "MOCK_KEY"\n',
        )

    def trust_hooks(self):
        """What the user does under /hooks."""
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project.root)]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["codex", "app-server"], env=os.environ | self.environment, **pipes) as server:
            server.stdin.writelines(json.dumps(request) + "\n" for request in requests)
            server.stdin.flush()
            listing = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
        with open(self.home / ".codex/config.toml", "a") as config:
            for hook in listing["result"]["data"][0]["hooks"]:
                config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def write(self, old, new):
        return self.edit(old, new)

    def edit(self, old, new):
        rows = [*(f"-{line}" for line in old.splitlines()), *(f"+{line}" for line in new.splitlines())]
        return "apply_patch", "\n".join(
            ["*** Begin Patch", f"*** Update File: {self.file}", "@@", *rows, "*** End Patch"]
        )

    def events(self, _, call):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        if call:
            item = {"type": "custom_tool_call", "call_id": serial(), "name": call[0], "input": call[1]}
        response = {"response": {"id": serial()}}
        return [
            {"type": "response.created", **response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", **response},
        ]


class Gemini(Agent):
    name, file = "gemini", "GEMINI.md"
    command = ("gemini", "-m", "gemini-2.5-flash", "--approval-mode", "auto_edit", "-p", "Go on")

    def prepare(self):
        self.environment = {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.settings(".gemini/settings.json", settings)

    def write(self, _, text):
        return "write_file", {"file_path": self.path, "content": text}

    def edit(self, old, new):
        return "replace", {"file_path": self.path, "instruction": "Tidy", "old_string": old, "new_string": new}

    def events(self, _, call):
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class ChatAgent(Agent):
    def events(self, _, call):
        delta = {"content": "Done."}
        if call:
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            delta = {"tool_calls": [{"index": 0, "id": serial(), "type": "function", "function": function}]}
        chunk = {"id": serial(), "object": "chat.completion.chunk", "created": 1, "model": "m"}
        return [
            chunk | {"choices": [{"index": 0, "delta": delta | {"role": "assistant"}, "finish_reason": None}]},
            chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}]},
        ]


class Copilot(ChatAgent):
    name = "copilot"
    command = ("copilot", "--allow-tool", "write", "-p", "Go on")

    def prepare(self):
        self.environment = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "m",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
        }

    def write(self, old, new):
        return self.edit(old, new)

    def edit(self, old, new):
        return "edit", {"path": self.path, "old_str": old, "new_str": new}


class OpenCode(ChatAgent):
    name = "opencode"
    command = ("opencode", "run", "Go on")

    def prepare(self):
        switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.environment = {f"OPENCODE_DISABLE_{name}": "1" for name in switches} | {"npm_config_offline": "true"}
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        self.settings(".config/opencode/opencode.json", {"model": "mock/m", "provider": {"mock": provider}})

    def read(self):
        return [("read", {"filePath": self.path})]

    def write(self, _, text):
        return "write", {"filePath": self.path, "content": text}

    def edit(self, old, new):
        return "edit", {"filePath": self.path, "oldString": old, "newString": new}
