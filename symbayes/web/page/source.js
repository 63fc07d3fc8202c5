// The box in which a problem is typed: a plain textarea, over a copy of its text that has the colours and marks.

/** @import { Completion } from "./protocol" */
import { element, one } from "./dom.js";

const MOST_OFFERED = 8;
const LONGEST_COLOURED = 20_000;

const lineNumber = () => element("span", { className: "line" });

export class Source {
  input = one("#source", document, HTMLTextAreaElement);
  #copy = one("#source-copy");
  #list = one("#completions");
  /** @type {Completion[]} */
  #offered = [];
  #chosen = 0;
  #wordStart = 0;

  /** @param {Completion[]} completions @param {() => void} onEdit */
  constructor(completions, onEdit) {
    this.completions = completions;
    const keywords = completions.filter(({ place }) => place === "start").map(({ word }) => word);
    this.tokens = new RegExp(`(#.*)|("[^"]*")|((?<=(?:^|;) *)(?:${keywords.join("|")})\\b)`, "gm");
    this.input.oninput = (event) => {
      this.paint();
      this.#offer(event instanceof InputEvent && /^(insertText|insertComp|deleteContentBack)/.test(event.inputType));
      onEdit();
    };
    this.input.onkeydown = (event) => this.#onKey(event);
    this.input.onblur = this.input.onclick = () => this.#offer(false);
    this.#list.onpointerdown = (event) => event.preventDefault(); // which keeps the focus in the box
  }

  get text() {
    return this.input.value;
  }

  set text(text) {
    this.input.value = text;
    this.paint();
  }

  /** @param {number} [fault] the place of an error to mark */
  paint(fault) {
    const { text } = this;
    const [before, rest] = [text.slice(0, fault), text.slice(fault ?? text.length)];
    const word = /^(?:[\p{L}\p{N}_]+|.)?/u.exec(rest)?.[0] ?? "";
    const mark = fault === undefined ? "" : element("mark", {}, word);
    this.#copy.replaceChildren(
      lineNumber(),
      ...this.#coloured(before),
      mark,
      ...this.#coloured(rest.slice(word.length)),
      "\n",
    );
    this.input.ariaInvalid = `${fault !== undefined}`;
  }

  /** @param {number} place */
  goTo(place) {
    this.input.focus();
    this.input.setSelectionRange(place, place);
  }

  /** @param {string} text */
  #coloured(text) {
    if (this.text.length > LONGEST_COLOURED) return [text];
    const kinds = ["", "comment", "words", "keyword"];
    const spans = (/** @type {string} */ piece, /** @type {number} */ k) =>
      piece
        .split("\n")
        .flatMap((line, place) => [
          ...(place ? ["\n", lineNumber()] : []),
          ...(line ? [element("span", { className: kinds[k % 4] }, line)] : []),
        ]);
    return text.split(this.tokens).flatMap((piece, k) => spans(piece ?? "", k));
  }

  /** @param {boolean} isTyping */
  #offer(isTyping) {
    const caret = this.input.selectionStart;
    const line = this.text.slice(0, caret).split("\n").pop() ?? "";
    const [, before = "", typed = ""] = /^(.*?)(\p{L}*)$/u.exec(line.slice(-200)) ?? [];
    const place = /~ *$/.test(before) ? "law" : /(^|;) *$/.test(before) ? "start" : "formula";
    const isProse = /#|^ *title |^[^"]*("[^"]*"[^"]*)*"[^"]*$/.test(before);
    const isWanted =
      isTyping && !isProse && typed.length >= (place === "law" ? 1 : 2) && !/[\w(]/.test(this.text[caret] ?? "");
    /** @param {string} word */
    const folded = (word) => (place === "law" ? word.toLowerCase() : word); // elsewhere, lower case is a user's name
    const fitting = this.completions.filter(
      (each) => each.place === place && folded(each.word).startsWith(folded(typed)),
    );
    this.#offered = isWanted ? fitting.filter((each) => each.slots || each.word !== typed).slice(0, MOST_OFFERED) : [];
    this.#wordStart = caret - typed.length;
    const options = this.#offered.map((each, k) => {
      const properties = { id: `completion-${k}`, role: "option", onclick: () => this.#accept(each) };
      return element(
        "div",
        properties,
        each.word,
        element("span", {}, each.slots ? `(${each.slots})` : ` ${each.about}`),
      );
    });
    this.#list.replaceChildren(...options);
    this.#list.hidden = !options.length;
    this.#choose(0);
    if (options.length) this.#placeList();
  }

  /** Below the word, as it lies in the copy. */
  #placeList() {
    let left = this.#wordStart;
    const range = new Range();
    const texts = document.createTreeWalker(this.#copy, NodeFilter.SHOW_TEXT);
    for (let text = texts.nextNode(); text instanceof Text && left >= 0; text = texts.nextNode()) {
      if (left < text.length) {
        range.setStart(text, left);
        range.setEnd(text, left + 1);
      }
      left -= text.length;
    }
    const [word, box] = [range.getBoundingClientRect(), this.#copy.getBoundingClientRect()];
    this.#list.style.top = `${word.bottom - box.top + 4}px`;
    this.#list.style.left = `${Math.max(0, Math.min(word.left - box.left - 12, box.width - this.#list.offsetWidth))}px`;
  }

  /** @param {number} chosen */
  #choose(chosen) {
    this.#chosen = chosen;
    for (const [k, option] of [...this.#list.children].entries()) option.ariaSelected = `${k === chosen}`;
    if (this.#offered.length) this.input.setAttribute("aria-activedescendant", `completion-${chosen}`);
    else this.input.removeAttribute("aria-activedescendant");
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const count = this.#offered.length;
    if (!count || event.isComposing) return;
    if (event.key === "ArrowDown") this.#choose((this.#chosen + 1) % count);
    else if (event.key === "ArrowUp") this.#choose((this.#chosen + count - 1) % count);
    else if (["Enter", "Tab"].includes(event.key) && !event.shiftKey) this.#accept(this.#offered[this.#chosen]);
    else if (event.key === "Escape") this.#offer(false);
    else return /^(Arrow|Home|End|Page)/.test(event.key) ? this.#offer(false) : undefined;
    event.preventDefault();
  }

  /** Leaves the slots selected, to be typed over. @param {Completion} completion */
  #accept({ word, slots }) {
    const start = this.#wordStart;
    this.input.setSelectionRange(start, this.input.selectionStart);
    document.execCommand("insertText", false, slots ? `${word}(${slots})` : `${word} `); // the one way that Undo knows of
    if (slots) this.input.setSelectionRange(start + word.length + 1, start + word.length + 1 + slots.length);
  }
}
