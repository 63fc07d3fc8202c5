// A site's problems, one at a time, in each student's own variant.

/** @import { Exercise, PracticeProblem } from "./protocol" */
import { element, one, typeset } from "./dom.js";
import { Latest, Refusal } from "./engine.js";
import { progressOf, showExercise } from "./exercise.js";
import { keep, recall } from "./storage.js";

export class Practice {
  #place = one("#exercise");
  #notice = one("#variant-notice");
  #student = one("#student input", document, HTMLInputElement);
  #loading = new Latest();
  #id = recall("student", "");
  #shown = -1;

  /** @param {PracticeProblem[]} problems */
  constructor(problems) {
    this.problems = problems;
    this.#student.value = this.#id;
    one("#student").hidden = !problems.some(({ exercise }) => exercise.varies);
    one("#student").onsubmit = this.#student.onchange = (event) => {
      event.preventDefault();
      if (this.#id === this.#student.value.trim()) return;
      this.#id = this.#student.value.trim();
      keep("student", this.#id);
      this.#draw();
    };
  }

  /** @param {number} number counted from 1; any other is the problem that was last open */
  show(number) {
    const place = [number - 1, recall("problem", 0), 0].find((each) => this.problems[each]) ?? 0;
    if (place === this.#shown) return;
    const isFirst = this.#shown < 0;
    this.#shown = place;
    keep("problem", place);
    this.#draw();
    if (!isFirst) one("h1", this.#place).focus();
  }

  /** Progress is each ID's own, since several students may share a computer. @param {PracticeProblem} problem */
  #key({ id }) {
    return `practice/${id}/${this.#id}`;
  }

  async #draw() {
    const chosen = this.problems[this.#shown];
    const { text, files, exercise } = chosen;
    const [problem, key] = [{ text, files, variant: exercise.varies ? this.#id : "" }, this.#key(chosen)];
    /** @type {Exercise | undefined} */
    const own = problem.variant ? recall(key, undefined) : exercise;
    /** @param {Exercise} shown */
    const show = (shown) => showExercise(this.#place, shown, problem, key, () => this.#list());

    show(own ?? exercise);
    this.#list();
    // Nobody should answer one variant's question and be marked by another's.
    this.#place.classList.toggle("sample", !own);
    const notice = own ? "Enter your ID to get your own numbers." : "These are sample numbers. Yours are on their way…";
    this.#notice.textContent = exercise.varies && !(own && problem.variant) ? notice : "";

    const reply = await this.#loading.ask("exercise", problem);
    if (reply instanceof Refusal) this.#notice.textContent = reply.message;
    if (!reply || reply instanceof Refusal) return;
    if (problem.variant && JSON.stringify(reply) !== JSON.stringify(own)) {
      keep(key, reply);
      show(reply);
      this.#place.classList.remove("sample");
      this.#notice.textContent = "";
    }
    // The checker loads while the student reads.
    const [target] = reply.parts.flatMap(({ targets }) => targets);
    if (target) this.#loading.ask("read", { ...problem, target: target.name, answer: "0", working: false });
  }

  #list() {
    const items = this.problems.map((problem, k) => {
      const targets = problem.exercise.parts.flatMap((part) => part.targets);
      const right = targets.filter((each) => progressOf(this.#key(problem), each).verdict?.status === "correct").length;
      const score = element(
        "small",
        { className: right === targets.length ? "complete" : "" },
        `${right} of ${targets.length}`,
      );
      const properties = { href: `#practice?problem=${k + 1}`, ariaCurrent: k === this.#shown ? "true" : null };
      return element("li", {}, element("a", properties, typeset(element("span"), problem.exercise.title), score));
    });
    one("#problems").replaceChildren(...items);
    const [list, current] = [one("#problems"), one("#problems [aria-current]")];
    list.scrollLeft = current.offsetLeft - 40; // on a phone they are in a row
    const next = one("#next", document, HTMLAnchorElement);
    next.hidden = this.#shown + 1 === this.problems.length;
    next.href = `#practice?problem=${this.#shown + 2}`;
  }
}
