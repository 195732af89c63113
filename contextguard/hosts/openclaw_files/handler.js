// Passes OpenClaw's events to `ctxguard hook run openclaw`.
import { execFile } from "node:child_process";

const { command, environment } = __LAUNCH__;
// OpenClaw waits for a handler for as long as it takes.
const TIMEOUT_MS = 20000;
// Compaction events do not name the workspace, so it is remembered from the turn before.
const workspaces = new Map();
// A compaction opens with a bootstrap of its own, whose note only the summariser reads.
// So each conversation's latest note is kept, and is owed again if a compaction follows.
const latestNotes = new Map();
const owedNotes = new Map();

function ask(event) {
  return new Promise((resolve) => {
    const options = { timeout: TIMEOUT_MS, killSignal: "SIGKILL", env: { ...process.env, ...environment } };
    const child = execFile(command[0], command.slice(1), options, (error, stdout, stderr) => {
      if (error || stderr) console.warn(stderr.trim() || `ctxguard hook: ${error.message}`);
      resolve(error ? "" : stdout);
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  });
}

function take(notes, sessionKey) {
  const note = notes.get(sessionKey);
  notes.delete(sessionKey);
  return note;
}

export default async function ctxguard({ type, action, sessionKey, context }) {
  const agent = String(sessionKey).split(":")[1];
  if (context?.workspaceDir) workspaces.set(agent, context.workspaceDir);
  const files = context?.bootstrapFiles;
  const loadsMemory = Boolean(files?.some((file) => file.name === "MEMORY.md" && !file.missing));
  const reply = await ask({ type, action, sessionKey, context: { workspaceDir: workspaces.get(agent), loadsMemory } });

  const latest = take(latestNotes, sessionKey);
  if (latest && action === "compact:before") owedNotes.set(sessionKey, latest);
  if (!files) return;
  const note = [take(owedNotes, sessionKey), reply && JSON.parse(reply).note].filter(Boolean).join("\n\n");
  if (note) {
    latestNotes.set(sessionKey, note);
    // First, because OpenClaw drops the last files when its budget is spent.
    files.unshift({ name: "CTXGUARD.md", path: "CTXGUARD.md", missing: false, content: note });
  }
}
