// The Plan page: every change replans, and the address follows the settings.

import { Form } from "./form.js";
import { afterPause, blamed, showColumns, showResult } from "./results.js";
import { PHONE, Runner } from "./server.js";

const [result, glance, retry] = ["result", "glance", "retry"].map((id) => document.getElementById(id));
const replanSoon = afterPause(replan, 120);
const form = new Form(document.getElementById("settings"), onChange);
const runner = new Runner(document.getElementById("plan-status"), () => halt("Cancelled."));
let pilotIsNew = false;

const settings = () => Object.entries(form.typed()).filter(([, value]) => value !== "");

function onChange(name) {
  if (name === "source") {
    pilotIsNew = true;
    form.fill({ task: "", worker: "", response: "", by: "" });
    form.withdrawOffers();
  }
  markStale(true);
  runner.stop();
  replanSoon();
}

async function replan() {
  form.clearErrors();
  retry.hidden = true;
  history.replaceState(null, "", `?${new URLSearchParams(settings())}`);
  try {
    if (form.typed().basis === "pilot" && !(await pilotIsReady())) return;
    const values = form.values();
    const outcome = await runner.run("plan", values);
    if (!outcome) return;
    showResult(result, outcome, values);
    glance.textContent = inBrief();
    markStale(false);
  } catch (failure) {
    const { message, field } = failure;
    const control = form.showError({ message, field: field === "scale" ? "kind" : field });
    const label = control?.closest(".field").querySelector(".label, strong")?.textContent;
    halt(label ? `No plan yet: see the message at “${label}”.` : message, !control);
  }
}

/** A new pilot is looked at first, to learn its columns and its kind of task. */
async function pilotIsReady() {
  if (!form.files.source.tokens.length) {
    runner.stop();
    halt("Choose a pilot file to plan from.", false);
    return false;
  }
  if (!pilotIsNew) return true;
  const preview = await runner.run("preview", form.values()).catch((failure) => {
    throw blamed(form, failure);
  });
  if (!preview) return false;
  showColumns(form, preview);
  // Where the file leaves its scale open, the kind of task that is chosen settles it.
  if (preview.problem && preview.problem.field !== "scale") throw preview.problem;
  pilotIsNew = false;
  form.offer("by", preview.covariates ?? []);
  if (preview.scale) form.fill({ kind: preview.scale });
  replan();
  return false;
}

/** The first two headline numbers, which a phone keeps in view and a screen reader announces. */
function inBrief() {
  const facts = [...result.querySelectorAll(".facts > div")].slice(0, 2);
  const brief = facts.map(({ children: [name, value] }) => `${name.textContent}: ${value.textContent}`);
  return brief.join(" · ") || result.querySelector("p").textContent;
}

function halt(message, canRetry = true) {
  runner.error.textContent = glance.textContent = message;
  retry.hidden = !canRetry;
}

/** An outdated plan stays in view, faded, but nothing can be downloaded from it. */
function markStale(stale) {
  result.classList.toggle("stale", stale);
  result.inert = stale;
}

retry.addEventListener("click", replan);
PHONE.addEventListener("change", replanSoon);
form.fill(Object.fromEntries(new URLSearchParams(location.search)));
// Folded fields start blank, so one with a value came from the address and should be in view.
for (const [name] of settings()) {
  form.element.querySelector(`[name="${name}"]`).closest("details")?.setAttribute("open", "");
}
replan();
