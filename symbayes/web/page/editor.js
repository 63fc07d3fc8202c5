// The editor: a problem on one side, and on the other its derivation or its questions to try.

/** @import { Files, Problem, Setup } from "./protocol" */
import { announce, counted, element, one, stopped, typeset } from "./dom.js";
import { Latest, Refusal } from "./engine.js";
import { showExercise } from "./exercise.js";
import { isProblem, isSheet, save, saveAs, Tray, textOf } from "./files.js";
import { Gallery } from "./gallery.js";
import { Source } from "./source.js";
import { keep, recall } from "./storage.js";

/** Milliseconds after a key, in which another may come. */
const PAUSE = 50;
/** Milliseconds before an error is shown, since most texts are wrong while they are half typed. */
const PATIENCE = 500;

export class Editor {
  #view = one("#editor");
  #output = one("#output");
  #error = one("#error");
  #detail = one("#detail", document, HTMLSelectElement);
  #variant = one("#variant", document, HTMLInputElement);
  #trying = one("#trying", document, HTMLInputElement);
  #complaint = 0;
  #showing = new Latest(this.#output);

  /** @param {Setup} setup */
  constructor(setup) {
    this.setup = setup;
    this.source = new Source(setup.completions, () => this.refresh(PAUSE));
    this.gallery = new Gallery(setup.gallery, (problem) => this.open(problem));
    this.tray = new Tray(
      this.#view,
      (added) => this.#add(added),
      () => this.refresh(),
    );

    const first = setup.gallery.find(({ text }) => text.includes("~ Normal(mu, sigma^2)")) ?? { text: "" };
    const draft = recall("draft", { text: first.text, variant: "", detail: "normal", trying: false });
    this.source.text = draft.text;
    this.#variant.value = draft.variant;
    this.#detail.value = draft.detail;
    this.#trying.checked = draft.trying;

    one("#controls").oninput = () => this.refresh(PAUSE);
    one("#examples").onclick = () => this.gallery.open();
    one("#copy-link").onclick = () => this.#copyLink();
    one("#stop").onclick = () => this.#stop();
    for (const button of one("#formats").querySelectorAll("button"))
      button.onclick = () => this.#download(button.value);
    one(".help", this.#view, HTMLDetailsElement).open = matchMedia("(min-width: 52rem)").matches;
    one("#print-note").hidden = setup.pdf;
  }

  /** @returns {Problem} */
  get problem() {
    const { files } = this.tray;
    return {
      text: this.source.text,
      files,
      sheet: Object.keys(files).find(isSheet),
      variant: this.#variant.value.trim(),
    };
  }

  /** @param {Problem} problem */
  open({ text, files, variant = "" }) {
    if (text !== this.source.text && this.gallery.shelve(this.source.text)) {
      announce("What you had typed is kept under Examples.");
    }
    this.source.text = text;
    this.#variant.value = variant;
    this.tray.set(files);
  }

  /** A problem's file is opened, and a sheet takes the place of the last. @param {Files} added */
  #add(added) {
    const names = Object.keys(added);
    const [problem, sheet] = [names.find(isProblem), names.find(isSheet)];
    const files = sheet ? this.tray.without(isSheet) : { ...this.tray.files };
    for (const name of names.filter((each) => each === sheet || !(isSheet(each) || isProblem(each))))
      files[name] = added[name];
    if (problem) this.open({ text: textOf(added[problem]), files });
    else this.tray.set(files);
  }

  async refresh(pause = 0) {
    const { problem } = this;
    const [detail, trying] = [this.#detail.value, this.#trying.checked];
    keep("draft", { text: problem.text, variant: problem.variant, detail, trying }, true);
    clearTimeout(this.#complaint);
    if (this.#view.hidden) return;
    this.#view.classList.toggle("blank", !problem.text.trim());
    if (!problem.text.trim()) {
      this.#showing.cancel();
      return this.#error.replaceChildren();
    }
    const reply = await (trying
      ? this.#showing.ask("exercise", problem, pause)
      : this.#showing.ask("derive", { ...problem, detail }, pause));
    if (!reply) return;
    this.#output.classList.toggle("stale", reply instanceof Refusal);
    if (reply instanceof Refusal) {
      this.#complaint = setTimeout(() => this.#showError(reply), pause && PATIENCE);
      return;
    }
    this.#error.replaceChildren();
    this.source.paint();
    one("#variant-field").hidden = !reply.varies;
    if ("parts" in reply) return showExercise(this.#output, reply, problem, "trial");
    this.#keepingFolds(() => typeset(this.#output, reply.html));
    const unsolved = reply.results.filter(({ status }) => status === "unsolved").length;
    one("#summary").textContent =
      `${counted(reply.results.length, "result")}${unsolved ? `, ${unsolved} unsolved` : ""}`;
  }

  /** Steps stay open or folded through an edit that leaves as many of them. @param {() => void} change */
  #keepingFolds(change) {
    const folds = this.#output.getElementsByTagName("details");
    const before = [...folds].map(({ open }) => open);
    change();
    if (folds.length === before.length) for (const [k, open] of before.entries()) folds[k].open = open;
  }

  /** @param {Refusal} refusal */
  #showError({ message, position }) {
    if (position === undefined) {
      this.source.paint();
      return this.#error.replaceChildren(message);
    }
    const before = [...this.source.text].slice(0, position).join("");
    const link = element(
      "button",
      { onclick: () => this.source.goTo(before.length) },
      `Line ${before.split("\n").length}`,
    );
    this.source.paint(before.length);
    this.#error.replaceChildren(link, `: ${message}`);
  }

  #stop() {
    this.#showing.cancel();
    this.#output.classList.add("stale");
    this.#error.replaceChildren(...stopped(() => this.refresh()));
    this.source.input.focus();
  }

  async #copyLink() {
    const { text, variant, files } = this.problem;
    const link = new URL(
      `#editor?${new URLSearchParams({ problem: text, ...(variant ? { variant } : {}) })}`,
      location.href,
    );
    try {
      await navigator.clipboard.writeText(link.href);
      announce(`The link is copied. It holds the problem${Object.keys(files).length ? ", but not its files" : ""}.`);
    } catch {
      prompt("Copy this link:", link.href); // a page that came by plain HTTP has no clipboard
    }
  }

  /** @param {string} format */
  async #download(format) {
    one("#formats").hidePopover();
    if (format === "sb") return saveAs("problem.sb", this.source.text);
    if (format !== "pdf" || this.setup.pdf) {
      return save(
        await new Latest(one("#download")).ask("download", { ...this.problem, detail: this.#detail.value, format }),
      );
    }

    one("#deriving", document, HTMLInputElement).checked = true;
    await this.refresh();
    if (!this.#output.classList.contains("stale")) print();
  }
}
