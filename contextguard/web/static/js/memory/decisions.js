// What the user decides. None of it changes the memory, and each has its opposite.
import { note } from "../dom.js";
import { toast } from "../feedback.js";
import { count, some } from "../format.js";
import { ask, change, checkbox } from "./dialog.js";

// A request may be 256 KB.
const IDS_PER_REQUEST = 10000;
export const losses = (amount) => count(amount, "loss", "losses");

// Resolves to the ids that it took effect on.
async function decide(route, ids) {
  const decided = [];
  for (let start = 0; start < ids.length; start += IDS_PER_REQUEST) {
    const { findings } = await change(route, { ids: ids.slice(start, start + IDS_PER_REQUEST) });
    decided.push(...findings.map(({ id }) => id));
  }
  return decided;
}

export async function accept(ids) {
  const accepted = await decide("accept", ids);
  toast(`Accepted ${losses(accepted.length)}`, { undo: () => reopen(accepted) });
}

export async function reopen(ids) {
  const reopened = await decide("reopen", ids);
  toast(`Reopened ${losses(reopened.length)}`, { undo: () => accept(reopened) });
}

export const muteName = ({ path, under }) => (under ? `${path}, under “${under}”` : path);

export async function mute(places, isDelete = false) {
  for (const { path, under } of places) await change("mutes", { path, under, delete: isDelete });
  const names = some(places.map(muteName));
  toast(isDelete ? `Unmuted ${names}` : `Muted ${names}. It is still saved.`, { undo: () => mute(places, !isDelete) });
}

// Offers the incident's files, and the headings of the findings on show.
export async function chooseMutes({ files, shown }) {
  const sections = shown.filter(({ under }) => under).map(({ path, under }) => ({ path, under }));
  const offers = new Map([...files.map((path) => ({ path })), ...sections].map((each) => [muteName(each), each]));
  const chosen = new Set(files.length === 1 ? files : []);
  const boxes = [...offers.keys()].map((name) =>
    checkbox(name, chosen.has(name), (isOn) => (isOn ? chosen.add(name) : chosen.delete(name))),
  );
  const content = [note("A muted place is still saved. What it loses becomes a note, and raises no alert."), boxes];
  if ((await ask({ title: "Mute", verb: "Mute", content })) && chosen.size > 0) {
    await mute([...chosen].map((name) => offers.get(name)));
  }
}

export async function pin(text, isDelete = false) {
  const { notices } = await change("pins", { text, delete: isDelete });
  toast(`${isDelete ? "Unpinned" : "Pinned"} “${text.trim()}”`, { notices, undo: () => pin(text, !isDelete) });
}
