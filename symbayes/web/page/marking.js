// Marking a class: its sheet in, a person's decisions on the answers that need one, and the marks out.

/** @import { Class, Decision, Files, Group, Marks, Problem } from "./protocol" */
import { copyOf, counted, element, one, stopped, typeset } from "./dom.js";
import { Latest, Refusal } from "./engine.js";
import { isAssignment, isDecisions, isProblem, isSheet, save, Tray, textOf } from "./files.js";
import { keep, recall } from "./storage.js";

/** Milliseconds after a key, in which another may come. */
const PAUSE = 400;

export class Marking {
  #view = one("#marking");
  #results = one("#marks");
  #error = one("#marking-error");
  #fields = ["#column", "#target", "#ids"].map((id) => one(id, document, HTMLInputElement));
  #marking = new Latest(one("#marking-status"));
  /** A group's code holds its question and its key, so a decision never reaches another. @type {Record<string, Decision>} */
  #decisions = recall("decisions", {});
  /** @type {Map<string, HTMLElement>} */
  #cards = new Map();

  /** @param {() => Problem} inEditor */
  constructor(inEditor) {
    this.inEditor = inEditor;
    this.tray = new Tray(
      this.#view,
      (added) => this.#add(added),
      () => this.refresh(),
    );
    for (const field of this.#fields) {
      field.value = recall(field.id, "");
      field.oninput = () => {
        keep(field.id, field.value);
        this.refresh(PAUSE);
      };
    }
    one("#stop-marking").onclick = () => {
      this.#marking.cancel();
      this.#error.replaceChildren(...stopped(() => this.refresh()));
    };
    for (const button of one("#save-marks").querySelectorAll("button")) {
      button.onclick = async () =>
        save(await new Latest(button).ask("download_marks", { ...this.#class, format: button.value }));
    }
  }

  /** A new sheet or assignment takes the place of the last. @param {Files} added */
  #add(added) {
    const kinds = [isSheet, isAssignment, isDecisions].filter((isOfKind) => Object.keys(added).some(isOfKind));
    this.tray.set({ ...this.tray.without((name) => kinds.some((isOfKind) => isOfKind(name))), ...added });
  }

  /** @returns {Class} */
  get #class() {
    const { files } = this.tray;
    const names = Object.keys(files);
    const [assignment = "", file] = [names.find(isAssignment), names.findLast(isProblem)];
    const [column, target, ids] = this.#fields.map(({ value }) => value.trim());
    const typed = this.inEditor();
    const isTyped = !assignment && !file;
    return {
      text: isTyped ? typed.text : file && !assignment ? textOf(files[file]) : "",
      files: isTyped ? { ...typed.files, ...files } : files,
      sheet: isTyped ? typed.sheet : undefined,
      answers: names.find(isSheet) ?? "",
      assignment,
      earlier: names.find(isDecisions) ?? "",
      column,
      target,
      ids,
      decisions: this.#decisions,
    };
  }

  async refresh(pause = 0) {
    if (this.#view.hidden) return;
    const request = this.#class;
    one("#one-question").hidden = Boolean(request.assignment);
    one("#question-text").textContent = request.text.trim() || "Type a problem in the editor, or add its .sb file.";
    this.#marking.cancel();
    this.#results.classList.add("stale");
    const sheets = Object.keys(this.tray.files).filter(isSheet);
    const unclear =
      sheets.length > 1 ? new Refusal(`Which has the answers: ${sheets.join(" or ")}? Keep just that.`) : null;
    const reply = sheets.length === 1 ? await this.#marking.ask("mark", request, pause) : unclear;
    if (reply === undefined) return;
    this.#error.textContent = reply instanceof Refusal ? reply.message : "";
    this.#results.hidden = !reply || reply instanceof Refusal;
    this.#results.classList.remove("stale");
    if (reply && !(reply instanceof Refusal)) this.#show(reply);
  }

  /** @param {Marks} marks */
  #show({ title, rows, warnings, outcomes, questions, groups }) {
    one("#class-title").textContent = `${title} (${counted(rows, "row")})`;
    one("#warnings").textContent = warnings.join("\n");
    const headings = ["question", ...outcomes, "commonest mistakes"].map((each) =>
      element("th", { scope: "col" }, each),
    );
    one("thead tr", this.#results).replaceChildren(...headings);
    const lines = questions.map(({ name, counts, mistakes }) =>
      element(
        "tr",
        {},
        element("th", { scope: "row" }, name),
        ...[...counts, mistakes].map((each) => element("td", {}, `${each}`)),
      ),
    );
    one("tbody", this.#results).replaceChildren(...lines);

    // Cards that are there stay as they are, since a person may be typing in one.
    const cards = new Map(groups.map((group) => [group.code, this.#cards.get(group.code) ?? this.#card(group)]));
    if (`${[...cards.keys()]}` !== `${[...this.#cards.keys()]}`) one("#groups").replaceChildren(...cards.values());
    this.#cards = cards;
    for (const { code, points, students } of groups) {
      const card = /** @type {HTMLElement} */ (cards.get(code));
      card.classList.toggle("decided", points !== "");
      one(".count", card).textContent = counted(students, "student");
    }
    const waiting = groups.filter(({ points }) => points === "").length;
    one("#waiting").textContent = waiting
      ? `${counted(waiting, "answer")} to settle. One decision marks all who gave that answer.`
      : "Every answer has its mark.";
  }

  /** @param {Group} group */
  #card(group) {
    const card = copyOf("group");
    for (const field of /** @type {const} */ (["question", "typed", "key", "why", "worth"])) {
      one(`.${field}`, card).textContent = `${group[field]}`;
    }
    typeset(one(".read", card), group.read);
    const [points, comment] = [one(".score", card, HTMLInputElement), one(".remark", card, HTMLInputElement)];
    points.max = `${group.worth}`;
    points.value = group.points;
    comment.value = group.comment;
    const decide = (pause = 0) => {
      if (!points.reportValidity()) return;
      this.#decisions[group.code] = { points: points.value, comment: comment.value };
      keep("decisions", this.#decisions);
      this.refresh(pause);
    };
    card.oninput = () => decide(PAUSE);
    for (const button of card.querySelectorAll("button")) {
      button.onclick = () => {
        points.value = button.value === "all" ? points.max : "0";
        decide();
      };
    }
    return card;
  }
}
