// What is pinned, and what is muted.
import { get } from "../api.js";
import { byId, el, elWith, show } from "../dom.js";
import { action, actionButton } from "../feedback.js";
import { mute, muteName, pin } from "./decisions.js";

function ruleView(text, verb, remove) {
  return elWith("li.finding", { "data-key": text }, el("p.what.fact", text), actionButton("button", verb, remove));
}

export async function rulesView() {
  const { pins, mutes } = await get("rules");
  return () => {
    show(byId("pins"), ...pins.map((text) => ruleView(text, "Unpin", () => pin(text, true))));
    show(byId("mutes"), ...mutes.map((each) => ruleView(muteName(each), "Unmute", () => mute([each], true))));
  };
}

function onSubmit(id, work) {
  const form = byId(id);
  form.addEventListener(
    "submit",
    action(() => work(Object.fromEntries(new FormData(form))).then(() => form.reset())),
  );
}

onSubmit("pin", ({ words }) => pin(words));
onSubmit("mute", ({ path, under }) => mute([{ path, under: under.trim() || null }]));
