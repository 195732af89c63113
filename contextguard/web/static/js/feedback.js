// Telling the user how an action went: busy buttons, errors, toasts, and the request for a token.
import { setToken, token } from "./api.js";
import { banner, byId, el, elWith, show, withCode } from "./dom.js";

const TOAST_MILLISECONDS = 6000;
let toastTimer;

const dismissButton = (box) => elWith("button", { onclick: () => show(box), "aria-label": "Dismiss" }, "×");

// One that offers an `undo`, or has `notices` to read, stays until it is dismissed or replaced.
export function toast(text, { undo, notices = [] } = {}) {
  const box = byId("toast");
  const paragraphs = [el("p", text), notices.map((notice) => el("p", withCode(notice)))];
  show(box, el("div", paragraphs), undo && actionButton("button", "Undo", undo), dismissButton(box));
  clearTimeout(toastTimer);
  if (!undo && notices.length === 0) toastTimer = setTimeout(() => show(box), TOAST_MILLISECONDS);
}

function askForToken() {
  const input = elWith("input", {
    type: "password",
    autocomplete: "off",
    required: true,
    "aria-label": "Link or token",
  });
  function unlock(event) {
    event.preventDefault();
    const pasted = input.value.trim();
    const inLink = pasted.match(/[?&]token=([^&]+)/);
    setToken(inLink ? decodeURIComponent(inLink[1]) : pasted);
    location.reload();
  }
  const card = el(
    "section.card.locked",
    el("h1", "This memory is private"),
    el("p", withCode("Open the link that `ctxguard serve` printed, or paste it here.")),
    token() && el("p.missing", "That token does not fit. Each start makes a new one, unless CTXGUARD_TOKEN is set."),
    elWith("form.inline", { onsubmit: unlock }, input, el("button.primary", "Unlock")),
  );
  byId("page").hidden = true;
  show(byId("problem"), card);
  input.focus();
}

function showError(error) {
  if (error.status === 401) return askForToken();
  show(byId("problem"), banner("lost", error.message, error.hint, dismissButton(byId("problem"))));
}

// Makes an event handler of `work`. Its button cannot be pressed again meanwhile, and its error is shown.
export function action(work) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    const button = event?.submitter ?? event?.target.closest?.("button");
    if (button?.ariaBusy) return;
    if (button) button.ariaBusy = "true";
    if (event) show(byId("problem"));
    try {
      await work(event);
    } catch (error) {
      showError(error);
    } finally {
      if (button) button.ariaBusy = null;
    }
  };
}

export const actionButton = (selector, text, work) => elWith(selector, { onclick: action(work) }, text);
