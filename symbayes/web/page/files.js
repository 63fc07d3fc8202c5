// Files into the page, by dropping or choosing them, and out of it.

/** @import { Download, Files } from "./protocol" */
import { announce, element, one } from "./dom.js";
import { Refusal } from "./engine.js";
import { keepFiles, recallFiles } from "./storage.js";

const MOST_MEGABYTES = 10;

/** @param {string} name */
export const isProblem = (name) => /\.sb$/i.test(name);
/** @param {string} name */
export const isAssignment = (name) => /\.toml$/i.test(name);
/** @param {string} name */
export const isDecisions = (name) => /(^|\.)decisions( ?\(\d+\))?\.csv$/i.test(name);
/** @param {string} name */
export const isSheet = (name) => !/\.(sb|toml|bif)$/i.test(name) && !isDecisions(name);

/** @param {string} content in base 64 */
const bytesOf = (content) => Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
/** @param {string} content in base 64 */
export const textOf = (content) => new TextDecoder().decode(bytesOf(content));

/** @param {File} file @returns {Promise<string>} */
function contentOf(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(`${reader.result}`.split(",")[1] ?? "");
    reader.onerror = reject;
    reader.readAsDataURL(file);
  });
}

/** If so, it also tells the user. @param {number[]} sizes in bytes */
function isTooMuch(sizes) {
  const isPast = sizes.reduce((sum, size) => sum + size, 0) > MOST_MEGABYTES * 1e6;
  if (isPast) announce(`The page takes ${MOST_MEGABYTES} MB of files. For more, use the command line.`);
  return isPast;
}

/** The files of one view, which are listed, can be removed, and outlive a reload. */
export class Tray {
  /** @type {Files} */
  files = {};

  /**
   * @param {HTMLElement} view takes what is dropped on it, and has the file input and the list
   * @param {(added: Files) => void} onAdd decides what to `set`
   * @param {() => void} onChange
   */
  constructor(view, onAdd, onChange) {
    this.view = view;
    this.onAdd = onAdd;
    this.onChange = onChange;
    const input = one("input[type=file]", view, HTMLInputElement);
    one(".choose", view).onclick = () => input.click();
    input.onchange = () => {
      this.#take([...(input.files ?? [])]);
      input.value = "";
    };
    view.ondragleave = () => view.classList.remove("dropping");
    view.ondragover = view.ondrop = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      view.classList.toggle("dropping", event.type === "dragover");
      if (event.type === "drop") this.#take([...event.dataTransfer.files]);
    };
  }

  async restore() {
    this.#show(await recallFiles(this.view.id));
  }

  /** @param {Files} files */
  set(files) {
    if (isTooMuch(Object.values(files).map(({ length }) => 0.75 * length))) return;
    keepFiles(this.view.id, files);
    this.#show(files);
  }

  /** All but those of one kind. @param {(name: string) => boolean} isOfKind */
  without(isOfKind) {
    return Object.fromEntries(Object.entries(this.files).filter(([name]) => !isOfKind(name)));
  }

  /** @param {File[]} chosen */
  async #take(chosen) {
    if (isTooMuch(chosen.map(({ size }) => size))) return;
    const reading = Promise.all(chosen.map(async (file) => [file.name, await contentOf(file)]));
    const added = await reading.catch(() => announce("That could not be read. Add files, and not a folder."));
    if (added) this.onAdd(Object.fromEntries(added));
  }

  /** @param {Files} files */
  #show(files) {
    this.files = files;
    const items = Object.keys(files).map((name) => {
      const onclick = () => {
        this.set(this.without((each) => each === name));
        one(".choose", this.view).focus();
      };
      return element("li", {}, name, element("button", { ariaLabel: `Remove ${name}`, onclick }, "×"));
    });
    one(".files", this.view).replaceChildren(...items);
    this.onChange();
  }
}

/** Hands the engine's reply to the browser to save. @param {Download | Refusal | undefined} reply */
export function save(reply) {
  if (reply instanceof Refusal) announce(reply.message);
  else if (reply) saveAs(reply.name, bytesOf(reply.content));
}

/** @param {string} name @param {BlobPart} content */
export function saveAs(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
