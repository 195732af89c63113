// Asking before a change, and making it.
import { post } from "../api.js";
import { banner, byId, elWith, el, show } from "../dom.js";
import { action, toast } from "../feedback.js";
import { keepingPlace } from "./place.js";

// With no `verb` there is nothing to confirm.
function fill({ title, verb, content }) {
  show(byId("preview-title"), title);
  show(byId("preview-body"), content);
  Object.assign(show(byId("confirm"), verb), { hidden: !verb, disabled: false });
  show(byId("cancel"), verb ? "Cancel" : "Close");
}

// Resolves to whether the user confirmed.
export function ask(question) {
  const dialog = byId("preview");
  fill(question);
  dialog.returnValue = "";
  dialog.showModal();
  byId("preview-body").scrollTop = 0;
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "confirm"), { once: true });
  });
}

export function checkbox(text, checked, onchange) {
  const input = elWith("input", { type: "checkbox", checked, onchange: action(() => onchange(input.checked)) });
  return elWith("label.option", { "data-key": text }, input, el("span", text));
}

// The page reads everything again afterwards, even after an error.
export const change = (route, body) => post(route, body).finally(() => dispatchEvent(new Event("edited")));

// A write is previewed, and applied only if the preview still holds. `preview` turns the dry run into what `ask`
// takes; it also gets the body, and a function that changes the body and previews again. `done` turns the result
// into a message, and `undo` takes the result back.
export async function previewAndApply({ route, body = {}, preview, done, undo }) {
  let dryRun = await post(route, { ...body, dry_run: true });
  body = { ...body, draft: dryRun.draft };

  function question() {
    const { content, ...rest } = preview(dryRun, body, revise);
    return { ...rest, content: [dryRun.notices.map((notice) => banner("warning", notice)), content] };
  }

  async function revise(changes) {
    const asked = (body = { ...body, ...changes });
    byId("confirm").disabled = true;
    const answer = await post(route, { ...asked, dry_run: true }).catch((error) => {
      byId("preview").close();
      throw error;
    });
    if (asked !== body) return;
    dryRun = answer;
    keepingPlace(byId("preview"), () => fill(question()));
  }

  const isConfirmed = await ask(question());
  const request = { ...body, plan: dryRun.plan };
  // An answer that is still on its way must not fill a later dialog.
  body = null;
  if (!isConfirmed) return false;
  const result = await change(route, request);
  const { notices, pending, applied } = result;
  if (pending) toast("No file has changed yet. This write waits for the agent.", { notices });
  else toast(done(result), { notices, undo: applied && (() => undo(result)) });
  return true;
}
