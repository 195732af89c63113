"""OpenCode."""

import json
import os

from contextguard.hosts.shared import writes
from contextguard.hosts.shared.files import folder_from
from contextguard.hosts.shared.hooks import TIMEOUT_SECONDS, Event, FileHooks, Installer, Payload, Write
from contextguard.hosts.shared.host import AsModel, Host

# Its hooks are JavaScript. This plugin passes them to `ctxguard hook run opencode`.
PLUGIN = """\
// Installed by `ctxguard hook install opencode`, and removed by `ctxguard hook uninstall opencode`.
import { execFile } from "node:child_process";

const [program, ...args] = __COMMAND__;
const TOOLS = new Set(["write", "edit", "apply_patch", "bash"]);

export const Ctxguard = async ({ client, directory }) => {
  const isMain = async (id) => !(await client.session.get({ path: { id } })).data?.parentID;

  // Whatever goes wrong here, the agent's call goes ahead.
  async function ask(moment, { sessionID, callID, messageID, tool }, input) {
    try {
      const event = { moment, directory, sessionID, callID, messageID, args: input, isMain: await isMain(sessionID) };
      const stdout = await new Promise((resolve) => {
        const options = { timeout: __TIMEOUT__, killSignal: "SIGKILL" };
        const child = execFile(program, args, options, (_, out) => resolve(out));
        child.stdin.on("error", () => {});
        child.stdin.end(JSON.stringify({ ...event, tool }));
      });
      const reply = JSON.parse(stdout || "{}");
      if (reply.notice) client.tui.showToast({ body: { message: reply.notice, variant: "warning" } }).catch(() => {});
      return reply;
    } catch {
      return {};
    }
  }

  return {
    "chat.message": async (input, { parts }) => {
      const { note } = await ask("prompt", input);
      const part = parts.findLast((each) => each.type === "text");
      if (note && part) parts.push({ ...part, id: `${part.id}n`, text: note, synthetic: true });
    },
    "tool.execute.before": async (input, output) => {
      const { refusal } = TOOLS.has(input.tool) ? await ask("before", input, output.args) : {};
      if (refusal) throw new Error(refusal);
    },
    "tool.execute.after": async (input, output) => {
      const { note } = TOOLS.has(input.tool) ? await ask("after", input, input.args) : {};
      if (note) output.output += `\\n\\n${note}`;
    },
    "experimental.session.compacting": async (input) => {
      await ask("compact", input);
    },
  };
};
"""


def home() -> str:
    return os.path.join(folder_from("XDG_CONFIG_HOME", "~/.config"), "opencode")


def _writes(arguments: Payload) -> tuple[Write, ...]:
    match arguments:
        case {"patchText": str(text)}:
            return writes.patch(text)
        case {"filePath": str(path), "content": str(text)} | {
            "filePath": str(path),
            "oldString": "",
            "newString": text,
        }:
            return (writes.overwrite(path, text),)
        case {"filePath": str(path), "oldString": str(old), "newString": str(new)}:
            return (writes.edit(path, [(old, new, bool(arguments.get("replaceAll")))]),)
    return ()


class OpenCodeHooks(FileHooks):
    def path(self) -> str:
        return f"{home()}/plugins/ctxguard.js"

    def text(self, installer: Installer) -> str:
        plugin = PLUGIN.replace("__TIMEOUT__", str(TIMEOUT_SECONDS * 1000))
        return plugin.replace("__COMMAND__", json.dumps(installer.hook_command))

    def parse(self, payload: Payload) -> Event | None:
        if (moment := payload.get("moment")) not in ("prompt", "before", "after", "compact"):
            return None
        arguments = payload.get("args") or {}
        return Event(
            moment,
            payload,
            cwd=payload.get("directory") or "",
            session=payload.get("sessionID") or "",
            turn=payload.get("messageID") or "",
            call=payload.get("callID") or "",
            writes=_writes(arguments),
            command=str(arguments.get("command") or ""),
            is_heard=moment in ("prompt", "after") and bool(payload.get("isMain")),
        )


class OpenCode(Host):
    name, title, program = "opencode", "OpenCode", "opencode"
    hooks = OpenCodeHooks()
    as_model = AsModel(("opencode", "run", "--pure"), {"OPENCODE_PERMISSION": '{"*":"deny"}'})

    def home(self) -> str:
        return home()


HOST = OpenCode()
