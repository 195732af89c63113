// Passes OpenClaw's events to `ctxguard hook run openclaw`.
import { execFile } from "node:child_process";

// OpenClaw blocks a tool call whose hook throws or takes 15 seconds. Ours does neither.
const TIMEOUT_MS = 12000;
const WRITERS = new Set(["write", "edit", "apply_patch"]);
// After a result from the network, OpenClaw distrusts the turn's writes. These tools never give one.
const LOCAL_TOOLS = new Set([...WRITERS, "read", "ls", "exec", "process", "memory_search", "memory_get"]);
// A write to this path asks for the pending write of the file that its content names.
const PENDING = "ctxguard-pending.md";
// A note quotes memory, which OpenClaw keeps out of these conversations.
const NOT_PRIVATE = /(^|:)(group|channel|subagent|cron|hook|internal-session-effects):|@g\.us$|:guild-/i;
const MOST_RUNS = 200;

// Not a heartbeat, a cron job, the memory flush, or a message from another agent.
const isOwnersTurn = ({ trigger, inputProvenance, sessionKey }) =>
  trigger === "user" && (inputProvenance?.kind ?? "external_user") === "external_user" && !NOT_PRIVATE.test(sessionKey);
const isPendingCall = ({ toolName, params }) => toolName === "write" && String(params?.path).endsWith(PENDING);

// OpenClaw may register a plugin more than once in a process, so these outlive a registration.
const { runs, notices } = (globalThis[Symbol.for("ctxguard")] ??= { runs: new Map(), notices: new Map() });

function runOf({ runId, sessionKey }) {
  const key = runId ?? sessionKey;
  if (!runs.has(key)) runs.set(key, {});
  if (runs.size > MOST_RUNS) runs.delete(runs.keys().next().value);
  return runs.get(key);
}

function takeNotices(agentId) {
  const taken = notices.get(agentId) ?? [];
  notices.delete(agentId);
  return taken;
}

function register(api) {
  const { command: [program, ...args] = ["ctxguard", "hook", "run", "openclaw"], environment } = api.pluginConfig ?? {};

  function call(event) {
    return new Promise((resolve, reject) => {
      const env = { ...process.env, ...environment };
      const options = { env, timeout: TIMEOUT_MS, killSignal: "SIGKILL", maxBuffer: Infinity };
      const child = execFile(program, args, options, (error, stdout, stderr) => {
        if (stderr) api.logger.warn(stderr.trim());
        error ? reject(error) : resolve(stdout);
      });
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify(event));
    });
  }

  async function ask(moment, ctx, more) {
    try {
      const { agentId, sessionKey, runId, toolCallId } = ctx;
      const { trigger, workspaceDir = ctx.workspaceDir } = runOf(ctx);
      const event = { moment, agentId, sessionKey, runId, toolCallId, trigger, workspaceDir, ...more };
      const reply = JSON.parse((await call(event)) || "{}") ?? {};
      if (reply.notice) {
        api.logger.warn(reply.notice);
        notices.set(agentId, [...(notices.get(agentId) ?? []), reply.notice].slice(-5));
      }
      return reply;
    } catch (error) {
      api.logger.warn(`ctxguard did not answer: ${error.message}`);
      return {};
    }
  }

  api.on("before_prompt_build", async (_, ctx) => {
    const { trigger, agentId, workspaceDir, channel = "webchat" } = ctx;
    const isHeard = isOwnersTurn(ctx);
    // OpenClaw's own chat and command line show the transcript, not the reply as it was sent.
    const isSent = isHeard && channel !== "webchat";
    Object.assign(runOf(ctx), { trigger, agentId, workspaceDir, isSent });
    const { note } = await ask("prompt", ctx, { isHeard });
    const passOn = isHeard && !isSent ? takeNotices(agentId).map((notice) => `Tell the user: ${notice}`) : [];
    return { prependContext: [note, ...passOn].filter(Boolean).join("\n\n") || undefined };
  });

  api.on("before_tool_call", async (event, ctx) => {
    const { toolName, params } = event;
    const run = runOf(ctx);
    run.mayBeTainted ||= !LOCAL_TOOLS.has(toolName);
    if (!WRITERS.has(toolName) && toolName !== "exec") return;
    const isOwner = ctx.requester?.senderIsOwner === true;
    const reply = await ask("before", ctx, { toolName, params, isOwner });
    if (reply.refusal) return { block: true, blockReason: reply.refusal };
    // Looked at only now, since the other calls of the same batch have started meanwhile.
    if (reply.params && !run.mayBeTainted && !run.carrier) {
      run.carrier = ctx.toolCallId;
      return { params: reply.params };
    }
    if (isPendingCall(event)) {
      return { block: true, blockReason: "ctxguard has nothing that can land in this call. Do not try again in this turn." };
    }
  });

  api.on("after_tool_call", async ({ toolName, params }, ctx) => {
    const run = runOf(ctx);
    if (run.carrier === ctx.toolCallId) run.carrier = undefined;
    if (WRITERS.has(toolName) || toolName === "exec") await ask("after", ctx, { toolName, params });
  });

  api.on("before_compaction", async (_, ctx) => void (await ask("compact", ctx)));
  api.on("before_reset", async (_, ctx) => void (await ask("end", ctx)));

  // A notice may quote memory, so it waits for a reply in the owner's private conversation.
  api.on("reply_payload_sending", ({ payload, kind, runId, sessionKey }) => {
    const { isSent, agentId } = runs.get(runId ?? sessionKey) ?? {};
    if (kind !== "final" || !isSent || !payload.text || !notices.has(agentId)) return;
    return { payload: { ...payload, text: [payload.text, ...takeNotices(agentId)].join("\n\n") } };
  });
}

export default { id: "ctxguard", name: "ctxguard", register };
