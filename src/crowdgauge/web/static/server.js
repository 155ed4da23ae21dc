// Talking to the server: requests, and jobs that show progress and can be cancelled.

const SLOW_MILLISECONDS = 6000;
export const PHONE = matchMedia("(max-width: 600px)");
const UNREACHABLE = "crowdgauge is not answering. Start it again with: crowdgauge serve";

/** Why something gave no result, and the field to change if there is one. */
export class Failure extends Error {
  constructor({ message, field = null }) {
    super(message);
    this.field = field;
  }
}

export async function ask(method, path, body) {
  let reply;
  try {
    reply = await (await fetch(`/api/${path}`, { method, body })).json();
  } catch {
    throw new Failure({ message: UNREACHABLE });
  }
  if (reply.failure) throw new Failure(reply.failure);
  return reply;
}

/** Have the server drop an upload, or stop and drop a job. */
export function release(path) {
  fetch(`/api/${path}`, { method: "DELETE", keepalive: true }).catch(() => {});
}

/** Runs one job at a time behind a status line. A new job replaces the one before. */
export class Runner {
  #turn = 0;
  #token = null;

  constructor(status, onCancel = () => {}) {
    this.running = status.querySelector(".running");
    this.error = status.querySelector(".error");
    status.querySelector("button").addEventListener("click", () => {
      this.stop();
      this.error.textContent = "Cancelled.";
      onCancel();
    });
    addEventListener("pagehide", () => this.running.hidden || this.stop());
  }

  /** The job's outcome, or null if it was cancelled or replaced. Throws a Failure. */
  async run(kind, values) {
    this.stop();
    const turn = this.#turn;
    const started = Date.now();
    this.#show({ name: "Starting", share: null }, started);
    try {
      const form = { ...values, narrow: PHONE.matches ? "true" : "" };
      const { token } = await ask("POST", `work/${kind}`, JSON.stringify(form));
      if (turn === this.#turn) this.#token = token;
      else release(`jobs/${token}`);
      while (turn === this.#turn) {
        const { step, outcome } = await ask("GET", `jobs/${token}`);
        if (turn !== this.#turn) break;
        if (outcome) return { ...outcome, address: (name) => `/api/jobs/${token}/${name}` };
        this.#show(step, started);
      }
    } catch (failure) {
      if (turn === this.#turn) throw failure;
    } finally {
      if (turn === this.#turn) this.running.hidden = true;
    }
    return null;
  }

  stop() {
    this.#turn += 1;
    if (this.#token) release(`jobs/${this.#token}`);
    this.#token = null;
    this.running.hidden = true;
    this.error.textContent = "";
  }

  #show({ name, share }, started) {
    const [words, bar] = this.running.children;
    const slow = share === null && Date.now() - started > SLOW_MILLISECONDS;
    const text = slow ? `${name}… (large files and the first run take a while)` : `${name}…`;
    // A screen reader announces every change, even to the same words.
    if (words.textContent !== text) words.textContent = text;
    if (share === null) bar.removeAttribute("value");
    else bar.value = share;
    this.running.hidden = false;
  }
}
