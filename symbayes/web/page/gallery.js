// The worked examples, after any of the user's own problems that something else has replaced.

/** @import { Example, Problem } from "./protocol" */
import { element, one, typeset } from "./dom.js";
import { keep, recall } from "./storage.js";

const MOST_EARLIER = 12;

/** @returns {string[]} */
const earlier = () => recall("earlier", []);

export class Gallery {
  #dialog = one("#gallery", document, HTMLDialogElement);
  #search = one("input", this.#dialog, HTMLInputElement);

  /** @param {Example[]} examples @param {(problem: Problem) => void} onChoose */
  constructor(examples, onChoose) {
    this.examples = examples;
    this.onChoose = onChoose;
    this.#search.oninput = () => this.#list();
    one(".close", this.#dialog).onclick = () => this.#dialog.close();
  }

  open() {
    this.#list();
    this.#dialog.showModal();
  }

  /** Keeps a text that is about to be replaced, and says whether it was the user's own. @param {string} text */
  shelve(text) {
    const isOwn = text.trim() !== "" && !this.examples.some((each) => each.text === text);
    if (isOwn) keep("earlier", [...new Set([text, ...earlier()])].slice(0, MOST_EARLIER));
    return isOwn;
  }

  #list() {
    const own = earlier().map((text) => ({ topic: "your earlier problems", title: undefined, text, files: {} }));
    const words = this.#search.value.toLowerCase().split(" ");
    /** @type {Map<string, HTMLElement[]>} */
    const topics = new Map();
    for (const { topic, title, text, files } of [...own, ...this.examples]) {
      if (!words.every((word) => `${topic} ${text}`.toLowerCase().includes(word))) continue;
      const name = title ? typeset(element("span"), title) : (/^title (.*)/m.exec(text)?.[1] ?? "Untitled");
      const start = text
        .split("\n")
        .filter((line) => !/^(title|text|#|$)/.test(line))
        .join("; ")
        .slice(0, 120);
      const onclick = () => {
        this.#dialog.close();
        this.onChoose({ text, files });
      };
      const item = element(
        "li",
        {},
        element("button", { onclick }, name, element("code", { ariaHidden: "true" }, start)),
      );
      topics.set(topic, [...(topics.get(topic) ?? []), item]);
    }
    const sections = [...topics].flatMap(([topic, items]) => [element("h3", {}, topic), element("ul", {}, ...items)]);
    one(".topics", this.#dialog).replaceChildren(
      ...(sections.length ? sections : [element("p", {}, "No example has those words.")]),
    );
  }
}
