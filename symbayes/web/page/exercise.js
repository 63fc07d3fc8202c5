// A problem's questions, each with a box for the answer, its reading, the verdict, hints and at last the solution.

/** @import { Exercise, Line, Problem, Target, Verdict } from "./protocol" */
import { announce, copyOf, element, one, typeset } from "./dom.js";
import { Latest, Refusal } from "./engine.js";
import { keep, recall } from "./storage.js";

/** @typedef {{ answer: string, working: boolean, hints: number, verdict?: Verdict }} Progress */

/** Milliseconds after a key, in which another may come. */
const PAUSE = 200;
const PROMPTS = {
  result: { answer: "Your answer", working: "One step on each line" },
  claim: {
    answer: "true or false",
    working: "One step on each line. If the claim is false, untick the box below, and say so.",
  },
};
const HEADINGS = { correct: "Correct.", incorrect: "Not yet.", unreadable: "Not read.", undecided: "No verdict." };

/** @param {string} key @param {Target} target @returns {Progress} */
export function progressOf(key, { name, proof }) {
  return recall(`${key}/${name}`, { answer: "", working: proof, hints: 0 });
}

/**
 * @param {HTMLElement} place
 * @param {Exercise} exercise
 * @param {Problem} problem
 * @param {string} key under which progress is kept
 * @param {() => void} [onProgress] with none, this is a trial of a problem that may change, so only answers are kept
 */
export function showExercise(place, exercise, problem, key, onProgress) {
  const parts = exercise.parts.flatMap(({ question, targets, after }, part) => {
    if (!targets.length) return typeset(element("div"), after);
    const section = copyOf("part");
    const solution = one(".solution", section, HTMLDetailsElement);
    typeset(one(".question", section), question);
    typeset(one(".after", section), after);

    /** @type {AnswerBox[]} */
    const boxes = [];
    const onChange = () => {
      solution.hidden &&= !boxes.every((box) => box.isDone);
      onProgress?.();
    };
    for (const target of targets) {
      const progress = progressOf(key, target);
      const start = onProgress ? progress : { ...progress, hints: 0, verdict: undefined };
      boxes.push(new AnswerBox(target, problem, `${key}/${target.name}`, start, onChange));
    }
    solution.hidden = !boxes.every((box) => box.isDone);
    one(".answers", section).append(...boxes.map(({ form }) => form));
    solution.ontoggle = async () => {
      const reply = solution.open ? await new Latest(solution).ask("solution", { ...problem, part }) : undefined;
      if (reply instanceof Refusal) announce(reply.message);
      else if (reply) typeset(one("div", solution), reply.html);
    };
    return section;
  });
  const title = element("h1", { className: "problem", tabIndex: -1 }, typeset(element("span"), exercise.title));
  place.replaceChildren(element("article", {}, title, typeset(element("div"), exercise.statement), ...parts));
}

class AnswerBox {
  form = copyOf("answer");
  #input = one("textarea", this.form, HTMLTextAreaElement);
  #working = one(".working input", this.form, HTMLInputElement);
  #hint = one(".hint", this.form);
  #reading = new Latest();
  #checking = new Latest(one(".check", this.form));
  #hinting = new Latest(this.#hint);
  #hasNoMoreHints = false;

  /** @param {Target} target @param {Problem} problem @param {string} key @param {Progress} progress @param {() => void} onChange */
  constructor(target, problem, key, progress, onChange) {
    this.about = { ...problem, target: target.name };
    this.prompts = target.proof ? PROMPTS.claim : PROMPTS.result;
    this.key = key;
    this.progress = progress;
    this.onChange = onChange;

    const label = one(".asked-for", this.form);
    this.#input.ariaLabel = target.proof ? "Your proof" : `Your answer for ${target.name}`;
    if (target.proof) label.remove();
    else typeset(label, target.label);
    this.#input.value = progress.answer;
    this.#working.checked = progress.working;

    this.form.oninput = () => {
      this.#checking.cancel();
      this.#update({ answer: this.#input.value, working: this.#working.checked, verdict: undefined });
      this.#read();
    };
    this.#input.onkeydown = (event) => {
      const isDone = event.ctrlKey || event.metaKey || !this.progress.working;
      if (event.key === "Enter" && isDone && !event.isComposing) this.#check(event);
    };
    this.form.onsubmit = (event) => this.#check(event);
    this.#hint.onclick = () => this.#showHints(this.progress.hints + 1);
    this.#show();
    if (progress.answer) this.#read();
    if (progress.hints) this.#showHints(progress.hints);
  }

  /** Whether the solution would no longer spoil anything. */
  get isDone() {
    return this.progress.verdict?.status === "correct" || this.#hasNoMoreHints;
  }

  get #attempt() {
    return { ...this.about, answer: this.progress.answer, working: this.progress.working };
  }

  /** @param {Partial<Progress>} change */
  #update(change) {
    keep(this.key, Object.assign(this.progress, change));
    this.#show();
    this.onChange();
  }

  #show() {
    const { verdict, working, answer } = this.progress;
    this.#input.rows = working ? Math.max(4, answer.split("\n").length + 1) : 1;
    this.#input.placeholder = working ? this.prompts.working : this.prompts.answer;
    this.form.dataset.status = verdict?.status ?? "";
    const feedback = verdict?.feedback.replace(/^Correct\.\s*/, "");
    one(".verdict", this.form).replaceChildren(
      ...(verdict ? [element("strong", {}, HEADINGS[verdict.status]), ` ${feedback}`] : []),
    );
  }

  async #read() {
    const reply = await this.#reading.ask("read", this.#attempt, PAUSE);
    if (!reply) return;
    /** @type {Line[]} */
    const lines = reply instanceof Refusal ? [{ number: 1, trouble: reply.message }] : reply.lines;
    const items = lines.map(({ number, html, trouble }) => {
      const read = html
        ? typeset(element("div"), html)
        : element("div", { className: "aside" }, trouble ?? "words, with no formula");
      const lead = this.progress.working ? `Line ${number}` : trouble ? "" : "Read as";
      return element("li", {}, ...(lead ? [element("span", {}, lead)] : []), read);
    });
    one(".reading", this.form).replaceChildren(...items);
  }

  /** @param {Event} event */
  async #check(event) {
    event.preventDefault();
    if (!this.progress.answer.trim()) return this.#input.focus();
    const reply = await this.#checking.ask("check", this.#attempt);
    if (reply)
      this.#update({ verdict: reply instanceof Refusal ? { status: "undecided", feedback: reply.message } : reply });
  }

  /** @param {number} count */
  async #showHints(count) {
    const reply = await this.#hinting.ask("hints", this.about);
    if (reply instanceof Refusal) return announce(reply.message);
    if (!reply) return;
    const [list, shown] = [one(".hints", this.form), reply.hints.slice(0, count)];
    list.append(...shown.slice(list.children.length).map((hint) => typeset(element("li"), hint)));
    this.#hasNoMoreHints = shown.length === reply.hints.length;
    this.#hint.textContent = this.#hasNoMoreHints ? "No more hints" : "Next hint";
    this.#hint.ariaDisabled = `${this.#hasNoMoreHints}`;
    this.#update({ hints: shown.length });
  }
}
