// A form drawn by controls.html: which fields apply, their sliders, their values and their errors.

import { FileField } from "./files.js";

export class Form {
  /** `onChange(name)` runs after the user changes a field. */
  constructor(element, onChange = () => {}) {
    this.element = element;
    this.files = {};
    for (const field of element.querySelectorAll(".file-field")) {
      const name = field.dataset.field;
      this.files[name] = new FileField(field, () => onChange(name), (failure) => this.showError(failure));
    }
    element.addEventListener("submit", (event) => event.preventDefault());
    element.addEventListener("input", ({ target }) => {
      if (target.type === "file") return;
      if (target.type === "range") boxOf(target).value = stopsOf(target)[target.value];
      this.refresh();
      onChange(target.closest(".field").dataset.field);
    });
    this.refresh();
  }

  /** Show the fields that apply, in order, since each may depend on those before it. */
  refresh() {
    for (const part of this.element.querySelectorAll("[data-when]")) {
      const typed = this.typed();
      const conditions = Object.entries(JSON.parse(part.dataset.when));
      part.hidden = !conditions.every(([name, values]) => values.includes(typed[name] ?? ""));
    }
    this.element.querySelectorAll("[type=range]").forEach(followBox);
  }

  /** The text of every field that applies. Several ticks of one field are joined by line breaks. */
  typed() {
    const typed = {};
    for (const control of this.#controls()) {
      if (isTick(control) && !control.checked) continue;
      typed[control.name] = control.name in typed ? `${typed[control.name]}\n${control.value}` : control.value;
    }
    return typed;
  }

  /** What the server needs: the text, and the tokens of the uploads. */
  values() {
    const files = Object.entries(this.files).filter(([, field]) => applies(field.element));
    return { ...this.typed(), ...Object.fromEntries(files.map(([name, field]) => [name, field.tokens])) };
  }

  /** Put values in the fields, in the order of the form, so that a switch is set before what it reveals. */
  fill(values) {
    for (const control of this.#controls()) {
      if (!(control.name in values)) continue;
      const value = values[control.name];
      if (control.type === "checkbox") control.checked = control.value === value;
      else if (control.type === "radio") control.checked ||= control.value === value;
      else if (!control.options || [...control.options].some((option) => option.value === value)) {
        control.value = value;
      }
      this.refresh();
    }
  }

  /** Add `names`, which come from the user's file, to a list. Earlier ones stay, and so does the choice. */
  offer(name, names) {
    const select = this.element.querySelector(`select[name="${name}"]`);
    const known = new Set([...select.options].map((option) => option.value));
    const fresh = names.filter((text) => !known.has(text));
    select.options[0].after(...fresh.map((text) => Object.assign(new Option(text, text), { className: "offered" })));
  }

  offerTicks(name, names, ticked) {
    const ticks = names.map((text) => tick(name, text, ticked.includes(text)));
    this.element.querySelector(`[data-field="${name}"] .ticks`).replaceChildren(...ticks);
  }

  /** Forget the last file's columns. */
  withdrawOffers() {
    this.element.querySelectorAll(".offered").forEach((option) => option.remove());
    this.refresh();
  }

  /** Show a failure beside its field, and return the field's control; null if the form has no such field. */
  showError({ message, field: name }) {
    const field = [...this.element.querySelectorAll(".field")].find(
      (field) => field.dataset.field === name && applies(field),
    );
    if (!field) return null;
    field.querySelector(".error").textContent = message;
    field.closest("details")?.setAttribute("open", "");
    const control = field.querySelector("input, select") ?? field;
    control.setAttribute("aria-invalid", "true");
    return control;
  }

  clearErrors() {
    for (const error of this.element.querySelectorAll(".field .error")) error.textContent = "";
    for (const control of this.element.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
  }

  *#controls() {
    for (const control of this.element.elements) {
      if (control.name && control.type !== "file" && applies(control)) yield control;
    }
  }
}

const applies = (element) => !element.closest("[data-when][hidden]");
const isTick = (control) => control.type === "checkbox" || control.type === "radio";
const boxOf = (slider) => slider.previousElementSibling;
const stopsOf = (slider) => JSON.parse(slider.dataset.stops);

function followBox(slider) {
  const { value } = boxOf(slider);
  const distances = stopsOf(slider).map((stop) => Math.abs(stop - Number(value)));
  const nearest = distances.indexOf(Math.min(...distances));
  if (nearest >= 0) slider.value = nearest;
  slider.setAttribute("aria-valuetext", value);
}

function tick(name, value, checked) {
  const label = document.createElement("label");
  label.append(Object.assign(document.createElement("input"), { type: "checkbox", name, value, checked }), value);
  return label;
}
