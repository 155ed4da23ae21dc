// The Analyse page: file, preview, report, and then comparisons and the next batch.

import { Form } from "./form.js";
import { afterPause, blamed, showColumns, showResult } from "./results.js";
import { Runner } from "./server.js";

const byId = (id) => document.getElementById(id);
const previewSoon = afterPause(preview, 250);
const reading = new Form(byId("reading"), onChange);
const forms = { analyse: reading, compare: new Form(byId("compare")), next: new Form(byId("next")) };
const runners = Object.fromEntries(
  ["preview", ...Object.keys(forms)].map((kind) => [kind, new Runner(byId(`${kind}-status`))]),
);
const tabs = [...document.querySelectorAll("[role=tab]")];

/** Results describe the file as it was read, so any change to that takes them away. */
function onChange(name) {
  for (const runner of Object.values(runners)) runner.stop();
  for (const kind of Object.keys(forms)) byId(`${kind}-result`).replaceChildren();
  byId("results").hidden = true;
  reading.clearErrors();
  if (name === "source") {
    reading.files.gold.clear();
    for (const form of [reading, forms.compare]) {
      form.element.reset();
      form.withdrawOffers();
    }
    byId("confirm").hidden = true;
  }
  previewSoon();
}

async function preview() {
  if (!reading.files.source.tokens.length) return;
  try {
    const outcome = await runners.preview.run("preview", reading.values());
    if (!outcome) return;
    showColumns(reading, outcome);
    if (outcome.covariates) offerCovariates(outcome);
    byId("preview").innerHTML = outcome.html;
    byId("confirm").hidden = false;
    if (outcome.problem) report(outcome.problem, "preview");
  } catch (failure) {
    // The remedy may be an option, such as the encoding or the sheet.
    if (failure.field && failure.field !== "source") byId("confirm").hidden = false;
    byId("preview").replaceChildren();
    report(blamed(reading, failure), "preview");
  }
}

function offerCovariates({ covariates, groups }) {
  reading.offer("reference", covariates);
  forms.compare.offer("by", covariates);
  forms.compare.offer("second", covariates);
  forms.compare.offerTicks("groups", covariates, groups);
}

async function submit(kind) {
  forms[kind].clearErrors();
  runners.preview.error.textContent = "";
  byId(`${kind}-result`).replaceChildren();
  const values = { ...reading.values(), ...forms[kind].values() };
  try {
    const outcome = await runners[kind].run(kind, values);
    if (!outcome) return;
    showResult(byId(`${kind}-result`), outcome, values);
    if (kind !== "analyse") return;
    byId("results").hidden = false;
    selectTab(tabs[0]);
    byId("step-3").focus({ preventScroll: true });
    byId("results").scrollIntoView();
  } catch (failure) {
    report(failure, kind)?.focus();
  }
}

function report(failure, kind) {
  const control = forms[kind]?.showError(failure) ?? reading.showError(failure);
  if (!control) runners[kind].error.textContent = failure.message;
  return control;
}

function selectTab(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

for (const [kind, form] of Object.entries(forms)) form.element.addEventListener("submit", () => submit(kind));
for (const [position, tab] of tabs.entries()) {
  tab.addEventListener("click", () => selectTab(tab));
  tab.addEventListener("keydown", ({ key }) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!move) return;
    const next = tabs.at((position + move) % tabs.length);
    selectTab(next);
    next.focus();
  });
}
byId("example").addEventListener("click", async () => {
  try {
    const name = "simulated-example.csv";
    const made = await runners.preview.run("example", {});
    if (made) reading.files.source.take([new File([await (await fetch(made.address(name))).blob()], name)]);
  } catch (failure) {
    report(failure, "preview");
  }
});
