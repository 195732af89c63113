"""The events of our OpenClaw plugin, and of the hook that release 0.1.0 installed."""

import os
from contextlib import suppress

from contextguard.errors import BadSetting, WorkspaceNotFound
from contextguard.hosts.openclaw_config import agents, expand, read_config, state_folder
from contextguard.hosts.shared import writes
from contextguard.hosts.shared.hooks import Event, Hooks, Installer, Moment, Payload, Reply, Write

NAME = "ctxguard"
# The plugin turns a write to this path into the waiting one. Without the plugin, such a call harms no memory file.
PENDING = "ctxguard-pending.md"
# OpenClaw runs its memory flush in such a conversation, which the agent never gets to see.
HIDDEN_CONVERSATION = ":internal-session-effects:"
OLD_MOMENTS: dict[str, Moment] = {"agent:bootstrap": "prompt", "session:compact:before": "compact"}


def as_edit_sees(text: str) -> str:
    """OpenClaw's `edit` matches without the byte order mark and the carriage returns, and keeps both."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _replacements(params: Payload) -> list[tuple[str, str, bool]]:
    listed = params.get("edits")
    edits = [*(listed if isinstance(listed, list) else []), params]
    return list(dict.fromkeys((each["oldText"], each["newText"], False) for each in edits if "newText" in each))


def _writes(tool: str, params: Payload, root: str, *, is_flush: bool) -> tuple[Write, ...]:
    path = str(params.get("path") or "").removeprefix("@")
    path = expand(path) if path.startswith("~") else path
    match tool, params:
        case "write", {"content": str(name)} if path.endswith(PENDING):
            return (Write(os.path.join(root, name.strip()), lambda text: text),)
        case "write", {"content": str(content)} if is_flush:  # There, `write` appends.
            return (Write(path, lambda text: f"{text}\n{content}" if text else content),)
        case "write", {"content": str(content)}:
            return (writes.overwrite(path, content),)
        case "edit", _:
            return (writes.edit(path, _replacements(params)),)
        case "apply_patch", {"input": str(patch)}:
            return writes.patch(patch)
    return ()


def _edit_between(params: Payload, old: str, new: str) -> list[Payload] | None:
    """One `edit` from `old` to `new`, if we are sure of what the agent's own would have done, and of the bytes."""
    plain_old, plain_new = as_edit_sees(old), as_edit_sees(new)
    replacements = _replacements(params)
    if len(replacements) != 1 or plain_old.count(as_edit_sees(replacements[0][0])) != 1:
        return None

    def restyled(text: str) -> str:
        return "\ufeff" * old.startswith("\ufeff") + (text.replace("\n", "\r\n") if "\r" in old else text)

    is_exact = (restyled(plain_old), restyled(plain_new)) == (old, new) and "\r" not in plain_old + plain_new
    return [{"oldText": plain_old, "newText": plain_new}] if is_exact else None


class OpenClawHooks(Hooks):
    flushes_before_compaction = True
    handler = "carry"

    def parse(self, payload: Payload) -> Event | None:
        session = str(payload.get("sessionKey") or "agent:main:main")
        name = str(payload.get("agentId") or session.removeprefix("agent:").partition(":")[0])
        context = payload.get("context") or {}
        given = payload.get("workspaceDir") or context.get("workspaceDir")
        agent = None
        with suppress(*([BadSetting] if given else [])):
            agent = next((each for each in agents() if each.id == name), None)
        if not (root := given or (agent and agent.workspace)):
            raise WorkspaceNotFound(f"OpenClaw's config has no agent named {name!r}")
        is_flush = payload.get("trigger") == "memory" or HIDDEN_CONVERSATION in session
        if "moment" not in payload:
            moment = OLD_MOMENTS.get(f"{payload.get('type')}:{payload.get('action')}", "end")
            is_private = session == f"agent:{name}:main" or bool(context.get("loadsMemory"))
            is_heard = is_private and moment == "prompt" and not is_flush
            return Event(moment, payload, cwd=root, session=session, is_heard=is_heard)
        tool, params = str(payload.get("toolName")), payload.get("params") or {}
        return Event(
            payload["moment"],
            payload,
            cwd=expand(agent.settings["cwd"]) if agent and agent.settings.get("cwd") else root,
            project=root,
            session=session,
            turn=str(payload.get("runId") or ""),
            call=str(payload.get("toolCallId") or ""),
            writes=_writes(tool, params, root, is_flush=is_flush),
            command=str(params.get("command") or "") if tool == "exec" else "",
            is_heard=bool(payload.get("isHeard")),
            is_trusted=bool(payload.get("isHeard") or payload.get("isOwner")) and not is_flush,
        )

    def word(self, event: Event, reply: Reply) -> Payload:
        words = super().word(event, reply._replace(carried=None))
        if reply.carried and event.payload["toolName"] == "write":
            words["params"] = {"path": event.writes[0].path, "content": reply.carried[1]}
        elif reply.carried and event.payload["toolName"] == "edit":
            edits = _edit_between(event.payload["params"], *reply.carried)
            words["params"] = edits and {"path": event.writes[0].path, "edits": edits}
        return words

    def how_to_carry(self, path: str) -> str:
        return (
            f'Before any other tool, call `write` with path "{PENDING}" and content "{path}". '
            f"ctxguard turns that call into the prepared write of {path}, so do not make the change yourself."
        )

    def install(self, installer: Installer) -> str | None:
        from contextguard.hosts import openclaw_setup

        return openclaw_setup.install(installer)

    def uninstall(self, installer: Installer) -> str | None:
        from contextguard.hosts import openclaw_setup

        return openclaw_setup.uninstall(installer)

    def is_installed(self) -> bool:
        return has_plugin() and os.path.isdir(f"{state_folder()}/extensions/{NAME}")


def has_plugin(root: str | None = None) -> bool:
    """Whether the settings switch it on, and let it see each turn."""
    plugins = read_config(root).get("plugins", {})
    entry = plugins.get("entries", {}).get(NAME, {})
    is_allowed = NAME in (plugins.get("allow") or [NAME]) and NAME not in plugins.get("deny", ())
    is_on = False not in (plugins.get("enabled"), entry.get("enabled"))
    return is_allowed and is_on and entry.get("hooks", {}).get("allowConversationAccess") is True
