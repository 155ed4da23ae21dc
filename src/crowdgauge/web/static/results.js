// Showing a job's outcome, drawn by result.html, and making its downloads work.

import { Runner } from "./server.js";

/** `values` are those that gave the outcome: a file that is made on request starts from them. */
export function showResult(container, outcome, values) {
  // The server escapes every user's text, and the page's policy runs no script that arrives this way.
  container.innerHTML = outcome.html;
  const runner = new Runner(container.querySelector(".status"));
  for (const link of container.querySelectorAll("a[data-name]")) link.href = outcome.address(link.dataset.name);
  for (const button of container.querySelectorAll("button[data-work]")) {
    const { work, name } = button.dataset;
    button.addEventListener("click", async () => {
      try {
        const made = await runner.run(work, { ...values, download: name });
        if (made) Object.assign(document.createElement("a"), { href: made.address(name), download: name }).click();
      } catch ({ message }) {
        runner.error.textContent = message;
      }
    });
  }
}

/** Offer a file's columns for each role, and say what "automatic" would choose. */
export function showColumns(form, { columns, guesses }) {
  for (const role of ["task", "worker", "response"]) form.offer(role, columns);
  for (const [name, guess] of Object.entries(guesses)) {
    const automatic = form.element.querySelector(`select[name="${name}"] option[value=""]`);
    if (automatic) automatic.textContent = guess ? `${guess} (detected)` : "Detect";
  }
  form.refresh();
}

/** A file that holds no table is itself at fault, unless the user set the option that failed. */
export function blamed(form, { message, field }) {
  return { message, field: field && !form.typed()[field] && !form.files[field] ? "source" : field };
}

/** `action`, put off until the calls pause. */
export function afterPause(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
