// Figures, and other people's words, as the page shows them.

import { address, make, tag } from "./dom.js";

const MEMORY = "memory-mb";
const figure = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

export const number = new Intl.NumberFormat("en").format;

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} millionths */
export const percent = (millionths) => `${figure(millionths / 1e4)}%`;

/** @param {string} resource */
export const resourceName = (resource) => (resource === MEMORY ? "memory" : resource.replace("yarn.io/", ""));

/** @type {(resource: string, value: number) => string} */
export function amount(resource, value) {
  if (resource !== MEMORY || value === 0) return number(value);
  const power = Math.min(3, Math.floor(Math.log2(value) / 10));
  return `${figure(value / 1024 ** power)} ${["MiB", "GiB", "TiB", "PiB"][power]}`;
}

/** @param {Amounts} all */
export function amounts(all) {
  const held = Object.entries(all).filter(([, value]) => value > 0);
  return held.map(([name, value]) => amount(name, value) + (name === MEMORY ? "" : ` ${resourceName(name)}`)).join(", ");
}

/** @param {number} millis in its two largest units */
export function duration(millis) {
  const whole = Math.max(0, Math.round(millis / 1000));
  const parts = [Math.floor(whole / 86400), Math.floor(whole / 3600) % 24, Math.floor(whole / 60) % 60, whole % 60];
  const first = parts.findIndex(Boolean);
  const shown = parts.flatMap((part, unit) => (part && unit <= first + 1 ? `${part}${"dhms"[unit]}` : []));
  return shown.join(" ") || "0s";
}

/** @type {(time: number, now: number) => Element} */
export const ago = (time, now) => make("time", { title: new Date(time).toLocaleString() }, `${duration(now - time)} ago`);

/** @param {string} text its control characters and direction marks are spelt out */
export function theirs(text) {
  const spell = (/** @type {string} */ mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`;
  return tag("bdi", text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, spell));
}

/** @param {string} id */
export const explained = (id, label = id) => make("a.id", { href: address({ explain: id }) }, label);

/** @param {string} text its digests are cut short, and its ids lead to their explanations */
export function prose(text) {
  const parts = text.replace(/\b(sha256:[0-9a-f]{12})[0-9a-f]{52}\b/g, "$1").split(/\b(app-\d+(?:\.\d+)?)\b/);
  return parts.map((part, index) => (index % 2 ? explained(part) : theirs(part)));
}
