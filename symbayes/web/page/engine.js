// Asks the engine, which is behind the server or in a worker of this page. Any request can be called off.

/** @import { Jobs } from "./protocol" */
/** @typedef {(request: string, signal: AbortSignal) => Promise<string>} Transport */

/** Milliseconds that unwanted work may take in the browser, where a new engine takes as long to start. */
const GRACE = 4000;

/** What the engine said in place of a result. */
export class Refusal extends Error {
  /** @param {string} message @param {number} [position] in the problem's text, in code points */
  constructor(message, position) {
    super(message);
    this.position = position;
  }
}

/** @type {Transport} */
async function throughServer(body, signal) {
  try {
    const headers = { "Content-Type": "application/json" };
    return await (await fetch("engine", { method: "POST", headers, body, signal })).text();
  } catch {
    throw new Refusal("The engine cannot be reached. Run symbayes serve again: your work is kept here.");
  }
}

/** @returns {Transport} */
function throughWorker() {
  /** @type {Worker | undefined} */
  let worker;
  /** @type {Promise<unknown>} */
  let queue = Promise.resolve();

  /** @param {Worker} from @param {AbortSignal} [signal] @returns {Promise<string>} */
  const nextMessage = (from, signal) =>
    new Promise((resolve, reject) => {
      let patience = 0;
      const giveUp = () => {
        from.terminate();
        worker = undefined;
        document.body.dataset.engine = "stopped";
        reject(new Refusal("The engine stopped, or could not be loaded. Try again, or reload the page."));
      };
      const wait = () => {
        patience = setTimeout(giveUp, GRACE);
      };
      signal?.addEventListener("abort", wait);
      from.onerror = giveUp;
      from.onmessage = ({ data }) => {
        clearTimeout(patience);
        document.body.dataset.engine = data === null ? "loading" : "ready";
        if (data === null) return signal?.aborted && wait();
        signal?.removeEventListener("abort", wait);
        resolve(data);
      };
    });

  /** @type {Transport} */
  async function inTurn(request, signal) {
    signal.throwIfAborted();
    if (!worker) {
      document.body.dataset.engine = "loading";
      worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
      await nextMessage(worker);
      signal.throwIfAborted();
    }
    worker.postMessage(request);
    return nextMessage(worker, signal);
  }

  return (request, signal) => {
    const reply = queue.then(() => inTurn(request, signal));
    queue = reply.catch(() => {});
    return reply;
  };
}

let transport = throughServer;

export function runInBrowser() {
  transport = throughWorker();
}

/** A line of requests of which only the newest matters, so that a slow reply never replaces a later one. */
export class Latest {
  #controller = new AbortController();
  #busy;

  /** @param {HTMLElement} [busy] is marked as such until the reply */
  constructor(busy) {
    this.#busy = busy;
  }

  cancel() {
    this.#controller.abort();
    this.#busy?.removeAttribute("aria-busy");
  }

  /**
   * Gives nothing if it is cancelled, or if another request is made before the reply.
   * @template {keyof Jobs} Job
   * @param {Job} job
   * @param {Jobs[Job][0]} fields
   * @param {number} [pause] milliseconds to wait for another key first
   * @returns {Promise<Jobs[Job][1] | Refusal | undefined>}
   */
  async ask(job, fields, pause = 0) {
    this.cancel();
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    this.#busy?.setAttribute("aria-busy", "true");
    if (pause) await new Promise((resolve) => setTimeout(resolve, pause));
    if (signal.aborted) return;
    const reply = await transport(JSON.stringify({ job, ...fields }), signal)
      .then(JSON.parse)
      .catch((failure) => ({ error: failure.message }));
    if (signal.aborted) return;
    this.#busy?.removeAttribute("aria-busy");
    return "error" in reply ? new Refusal(reply.error, reply.position) : reply;
  }
}
