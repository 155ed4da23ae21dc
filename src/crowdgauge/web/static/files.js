// A field that takes files, chosen or dropped, and keeps them on the server until they are replaced.

import { Failure, ask, release } from "./server.js";

const MOST_BYTES = Number(document.body.dataset.mostBytes);

// A file dropped beside the field would otherwise replace the page.
for (const event of ["dragover", "drop"]) addEventListener(event, (drag) => drag.preventDefault());

export class FileField {
  tokens = [];
  #turn = 0;

  constructor(element, onChange, onFailure) {
    Object.assign(this, { element, onChange, onFailure });
    const input = element.querySelector("input");
    const drop = element.querySelector(".drop");
    input.addEventListener("change", () => {
      this.take([...input.files]);
      // Otherwise the browser says nothing when the same file is chosen again after an edit.
      input.value = "";
    });
    drop.addEventListener("dragover", () => drop.classList.add("over"));
    drop.addEventListener("dragleave", () => drop.classList.remove("over"));
    drop.addEventListener("drop", ({ dataTransfer }) => {
      drop.classList.remove("over");
      if (dataTransfer.files.length) this.take([...dataTransfer.files]);
    });
  }

  /** Upload `files` in place of the present ones. */
  async take(files) {
    this.clear();
    this.onChange();
    const turn = this.#turn;
    try {
      refuseIfTooLarge(files);
      const tokens = [];
      for (const file of files) {
        if (turn !== this.#turn) break;
        this.#list(`Loading ${file.name}…`, "Cancel");
        tokens.push((await ask("POST", `uploads?name=${encodeURIComponent(file.name)}`, file)).token);
      }
      if (turn !== this.#turn) return tokens.forEach((token) => release(`uploads/${token}`));
      this.tokens = tokens;
      if (files.length) this.#list(described(files), "Remove");
      this.onChange();
    } catch ({ message }) {
      if (turn !== this.#turn) return;
      this.clear();
      this.onFailure({ message, field: this.element.dataset.field });
    }
  }

  clear() {
    this.#turn += 1;
    this.tokens.splice(0).forEach((token) => release(`uploads/${token}`));
    this.element.querySelector(".chosen").replaceChildren();
  }

  #list(words, action) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "link" });
    button.textContent = action;
    button.addEventListener("click", () => {
      this.take([]);
      this.element.querySelector("input").focus();
    });
    const item = document.createElement("li");
    item.append(words, " ", button);
    this.element.querySelector(".chosen").replaceChildren(item);
  }
}

const bytesOf = (files) => files.reduce((sum, file) => sum + file.size, 0);

function refuseIfTooLarge(files) {
  if (bytesOf(files) <= MOST_BYTES) return;
  const message = `The web app takes up to ${MOST_BYTES / 1e6} MB. The command line takes larger files.`;
  throw new Failure({ message });
}

function described(files) {
  const bytes = bytesOf(files);
  const size = bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
  const more = files.length > 1 ? ` and ${files.length - 1} more` : "";
  return `${files[0].name}${more} (${size})`;
}
