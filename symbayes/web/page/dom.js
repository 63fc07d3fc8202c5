// Small helpers for the page's elements.

/** @import { Html } from "./protocol" */

/**
 * The element that the page's own markup is known to have.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} [within]
 * @param {new () => T} [kind]
 */
export function one(selector, within = document, kind) {
  const found = within.querySelector(selector);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`The page has no ${selector}.`);
  return /** @type {T} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">>} properties
 * @param {(Node | string)[]} children strings among them stay text
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} id of a template */
export function copyOf(id) {
  const { content } = one(`#${id}`, document, HTMLTemplateElement);
  return /** @type {HTMLElement} */ (document.importNode(one("*", content), true));
}

/**
 * The one place where a string becomes markup.
 * @template {Element} T
 * @param {T} target
 * @param {Html} html
 */
export function typeset(target, html) {
  target.innerHTML = html;
  return target;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** What to say of work that the user has stopped. @param {() => void} again */
export function stopped(again) {
  return ["Stopped. ", element("button", { onclick: () => again() }, "Run it again")];
}

let fading = 0;

/** Shows a passing message, which a screen reader also says. @param {string} message */
export function announce(message) {
  const toast = one("#toast");
  toast.textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => toast.replaceChildren(), 3000 + 50 * message.length);
}
