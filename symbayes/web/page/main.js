// Starts the page, and shows the view that the address names.

/** @import { Setup } from "./protocol" */
import { one } from "./dom.js";
import { Editor } from "./editor.js";
import { runInBrowser } from "./engine.js";
import { Marking } from "./marking.js";
import { Practice } from "./practice.js";

/** @type {Setup} */
const setup = await (await fetch("setup.json", { cache: "no-cache" })).json();
document.body.dataset.runs = setup.engine;
if (setup.engine === "browser") {
  runInBrowser();
  const font = new FontFace("Site Math", "url(runtime/maths.woff2)", { display: "swap" });
  document.fonts.add(font);
}
one("#brand").textContent = setup.title ?? "symbayes";

const editor = new Editor(setup);
const marking = new Marking(() => editor.problem);
const practice = setup.practice && new Practice(setup.practice);
const views = [...(practice ? ["practice"] : []), "editor", "marking"];

function route() {
  const [name, query] = location.hash.slice(1).split("?");
  const [view, given] = [views.includes(name) ? name : views[0], new URLSearchParams(query)];
  for (const each of views) {
    const link = one(`nav a[href="#${each}"]`);
    one(`#${each}`).hidden = each !== view;
    link.ariaCurrent = each === view ? "page" : null;
    if (each === view) document.title = `${link.textContent} · ${setup.title ?? "symbayes"}`;
  }
  const problem = given.get("problem");
  if (view === "practice") practice?.show(Number(problem));
  else if (view === "marking") marking.refresh();
  else if (problem === null) editor.refresh();
  else {
    history.replaceState(null, "", "#editor"); // or a reload would undo the edits that follow
    editor.open({ text: problem, files: {}, variant: given.get("variant") ?? "" });
  }
}

await Promise.all([editor.tray.restore(), marking.tray.restore()]);
addEventListener("hashchange", route);
route();
