// The JSON between the page and `web/interface.py`.

/** Markup that the engine wrote, in which users' text is escaped. Nothing else is ever put in the page as markup. */
export type Html = string & { readonly fromTheEngine: unique symbol };

/** Each file's name, and its content in base 64. */
export type Files = Record<string, string>;

export interface Problem {
  text: string;
  files: Files;
  /** The name of the file that holds the data. */
  sheet?: string;
  /** A student's ID. */
  variant?: string;
}

export interface Attempt extends Problem {
  target: string;
  answer: string;
  working: boolean;
}

export interface Decision {
  points: string;
  comment: string;
}

/** `answers` and `assignment` name files. With no assignment, the problem is the one question. */
export interface Class extends Problem {
  answers: string;
  assignment: string;
  /** The name of a file of decisions, if there is one. */
  earlier: string;
  target: string;
  column: string;
  /** The heading of the IDs that variants were drawn from. */
  ids: string;
  /** By the code of a group of equal answers. */
  decisions: Record<string, Decision>;
}

export interface Target {
  name: string;
  label: Html;
  proof: boolean;
}

export interface Exercise {
  title: Html;
  statement: Html;
  parts: { question: Html; targets: Target[]; after: Html }[];
  varies: boolean;
}

/** A line with neither `html` nor `trouble` is words. */
export interface Line {
  number: number;
  html?: Html;
  trouble?: string;
}

export interface Verdict {
  status: "correct" | "incorrect" | "unreadable" | "undecided";
  feedback: string;
}

export interface Group extends Decision {
  code: string;
  question: string;
  typed: string;
  read: Html;
  key: string;
  why: string;
  students: number;
  worth: number;
}

export interface Marks {
  title: string;
  rows: number;
  warnings: string[];
  outcomes: string[];
  questions: { name: string; counts: number[]; mistakes: string }[];
  groups: Group[];
}

export interface Download {
  name: string;
  content: string;
}

/** What each job takes, and what it replies. */
export interface Jobs {
  derive: [
    Problem & { detail: string },
    { html: Html; title: string; results: { name: string; status: string }[]; varies: boolean },
  ];
  download: [Problem & { detail: string; format: string }, Download];
  exercise: [Problem, Exercise];
  read: [Attempt, { lines: Line[] }];
  check: [Attempt, Verdict];
  hints: [Problem & { target: string }, { hints: Html[] }];
  solution: [Problem & { part: number }, { html: Html }];
  mark: [Class, Marks];
  download_marks: [Class & { format: string }, Download];
}

export interface Example extends Problem {
  topic: string;
  title: Html;
}

export interface PracticeProblem extends Problem {
  id: string;
  exercise: Exercise;
}

export interface Completion {
  word: string;
  place: "start" | "law" | "formula";
  slots?: string;
  about?: string;
}

/** `setup.json`. */
export interface Setup {
  engine: "server" | "browser";
  pdf: boolean;
  gallery: Example[];
  completions: Completion[];
  title?: string;
  practice?: PracticeProblem[];
}
