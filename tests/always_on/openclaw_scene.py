"""A stand-in for OpenClaw: its record of who wrote each file, and a gateway that runs our plugin under Node."""

import json
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from hashlib import sha256

from tests.folder import Folder

TABLE = "plugin_state_entries"
OWNER = {
    "channel": "telegram",
    "agentId": "main",
    "sessionKey": "agent:main:main",
    "trigger": "user",
    "requester": {"senderIsOwner": True},
}
RUNNER = """
import { createInterface } from "node:readline";
const { default: plugin } = await import(process.argv[1]);
const handlers = {};
const on = (name, handler) => (handlers[name] = handler);
plugin.register({ on, logger: console, pluginConfig: JSON.parse(process.argv[2]) });
for await (const line of createInterface({ input: process.stdin })) {
  const [name, event, ctx] = JSON.parse(line);
  console.log(JSON.stringify((await handlers[name](event, ctx)) ?? {}));
}
"""


def digest(data):
    return sha256(data).hexdigest()


class Agent(Folder):
    """The default workspace. `save` follows the rule of OpenClaw 2026.9.6, which the real tests confirm."""

    def __init__(self, home):
        super().__init__(home / ".openclaw/workspace")
        self.state = Folder(home / ".openclaw")
        self.database, self.records = self.state / "state/openclaw.sqlite", {}
        self.database.parent.mkdir()

    def save(self, path, text, *, is_owner=True):
        before = (self / path).read_bytes() if (self / path).exists() else b""
        last = self.records.get(path, {"originClass": "agent", "fileHash": digest(before)})
        is_trusted = is_owner and (last["originClass"], last["fileHash"]) == ("agent", digest(before))
        origin = "agent" if is_trusted else "untrusted"
        self.records[path] = {"relativePath": path, "fileHash": digest(text.encode()), "originClass": origin}
        key = f"{digest(bytes(self.root))}:{digest(path.encode())}"
        with closing(sqlite3.connect(self.database, isolation_level=None)) as database:
            database.execute("PRAGMA journal_mode = WAL")
            database.execute(f"CREATE TABLE IF NOT EXISTS {TABLE} (plugin_id, namespace, entry_key UNIQUE, value_json)")
            row = ("core:memory-artifact-provenance", "workspace-files", key, json.dumps(self.records[path]))
            database.execute(f"REPLACE INTO {TABLE} VALUES (?, ?, ?, ?)", row)
        self.write(path, text)

    def is_trusted(self, path="MEMORY.md"):
        return self.records[path]["originClass"] == "agent"

    @property
    def config(self):
        return json.loads(self.state.read("openclaw.json"))

    @contextmanager
    def gateway(self, **changes):
        launch = self.config["plugins"]["entries"]["ctxguard"]["config"] | changes
        plugin = self.state / "extensions/ctxguard/index.js"
        command = ["node", "--input-type=module", "-e", RUNNER, plugin, json.dumps(launch)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            yield Gateway(self, process)


class Gateway:
    def __init__(self, agent, process):
        self._agent, self._process, self._count, self._context = agent, process, 0, {}

    def send(self, name, **event):
        print(json.dumps([name, event, self._context]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def turn(self, **context):
        """Opens a turn, and returns what the plugin added to its prompt."""
        self._count += 1
        self._context = OWNER | {"runId": f"run-{self._count}", "workspaceDir": str(self._agent.root)} | context
        return self.send("before_prompt_build").get("prependContext", "")

    def call(self, tool, **params):
        """Returns why the call was blocked, if it was."""
        self._count += 1
        self._context["toolCallId"] = f"call-{self._count}"
        verdict = self.send("before_tool_call", toolName=tool, params=params)
        if verdict.get("block"):
            return verdict["blockReason"]
        params |= verdict.get("params", {})
        if tool in ("write", "edit"):
            path = str((self._agent / params["path"]).relative_to(self._agent.root))
            text = params["content"] if tool == "write" else self._agent.read(path)
            for edit in params.get("edits", ()):
                ending = "\r\n" if "\r\n" in text else "\n"
                old, new = (edit[key].replace("\n", ending) for key in ("oldText", "newText"))
                assert text.count(old) == 1
                text = text.replace(old, new)
            self._agent.save(path, text, is_owner=self._context["requester"]["senderIsOwner"])
        self.send("after_tool_call", toolName=tool, params=params)
        return None

    def reply(self):
        """What the user gets when the agent says "Done."."""
        event = {"kind": "final", "runId": self._context["runId"], "payload": {"text": "Done."}}
        return (self.send("reply_payload_sending", **event) or event)["payload"]["text"]
