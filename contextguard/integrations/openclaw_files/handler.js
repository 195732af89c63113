// Passes OpenClaw's events to `ctxguard hook run openclaw`.
import { execFile } from "node:child_process";

const [program, ...programArguments] = __COMMAND__;
const environment = __ENVIRONMENT__;
// OpenClaw waits for a handler for as long as it takes.
const TIMEOUT_MS = 20000;
// Compaction events do not name the workspace, so it is remembered from the turn before.
const workspaces = new Map();

function ask(event) {
  return new Promise((resolve) => {
    const options = { timeout: TIMEOUT_MS, killSignal: "SIGKILL", env: { ...process.env, ...environment } };
    const child = execFile(program, programArguments, options, (error, stdout) => resolve(error ? "" : stdout));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  });
}

export default async function ctxguard({ type, action, sessionKey, context }) {
  const agent = String(sessionKey).split(":")[1];
  if (context?.workspaceDir) workspaces.set(agent, context.workspaceDir);
  const files = context?.bootstrapFiles;
  const loadsMemory = Boolean(files?.some((file) => file.name === "MEMORY.md" && !file.missing));
  const reply = await ask({ type, action, sessionKey, context: { workspaceDir: workspaces.get(agent), loadsMemory } });
  if (reply && files) {
    files.push({ name: "CTXGUARD.md", path: "CTXGUARD.md", missing: false, content: JSON.parse(reply).note });
  }
}
