// Builds elements, and keeps the view in the address. A string only ever becomes text.

/** @typedef {Node | string | false | undefined} Child */

const SHAPES = ["svg", "path", "rect"];

/**
 * @param {string} selector a tag, and perhaps classes: `span.pill.bad`
 * @param {Record<string, string | number | undefined>} attributes
 * @param {Child[]} children
 */
export function make(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const space = SHAPES.includes(tag) ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
  const element = document.createElementNS(space, tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

/** @type {(selector: string, ...children: Child[]) => Element} */
export const tag = (selector, ...children) => make(selector, {}, ...children);

/** @param {Child[]} children */
function present(children) {
  return children.flatMap((child) => (!child ? [] : typeof child === "string" ? new Text(child) : child));
}

/** @param {string} selector */
export function find(selector) {
  const element = document.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`The page has no ${selector}`);
  return element;
}

/**
 * Changes only what differs, so that a refresh loses no focus, selection or click.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const wanted = present(children);
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(fresh);
    else if (old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else if (old instanceof Element && fresh instanceof Element) update(old, fresh);
    else if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** @type {(old: Element, fresh: Element) => void} */
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  fill(old, ...fresh.childNodes);
}

export const view = () => new URLSearchParams(location.hash.slice(1));

/** @param {Record<string, string | number>} changes an empty value takes its key out */
export function address(changes) {
  const next = view();
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") next.delete(key);
    else next.set(key, String(value));
  }
  // A bare `#` would scroll to the top.
  return `#?${next}`;
}

/** @type {(changes: Record<string, string | number>, ...children: Child[]) => Element} */
export const link = (changes, ...children) => make("a", { href: address(changes) }, ...children);

/** @type {(key: string, chosen: string | number, choices: [string | number, string][]) => Element[]} */
export const tabs = (key, chosen, choices) =>
  choices.map(([value, label]) =>
    make("a", { href: address({ [key]: value }), "aria-current": value === chosen ? "true" : undefined }, label),
  );

/** @type {(header: string[], rows: Element[]) => Element} */
export const table = (header, rows) =>
  tag("table", tag("thead", tag("tr", ...header.map((label) => tag("th", label)))), tag("tbody", ...rows));
