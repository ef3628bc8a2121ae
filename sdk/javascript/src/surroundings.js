// Fits JavaScript to the sandbox. Common slips would trap without a word, so here they become exceptions with a line.

/** @import { Cluster } from "./contract.js" */

/** @param {Cluster} cluster */
export function adapt(cluster) {
  const log = (/** @type {unknown[]} */ ...values) => cluster.log(values.map(show).join(" "));
  Object.assign(globalThis, { console: { log, debug: log, info: log, warn: log, error: log } });
  Date.now = () => {
    throw new Error("a policy has no clock but cluster.now()");
  };
}

/** @param {unknown} value */
export function whole(value) {
  if ((typeof value === "bigint" || Number.isInteger(value)) && Number(value) >= 0) return Number(value);
  throw new TypeError(`expected an id or a time, which is a whole number, not ${show(value).slice(0, 60)}`);
}

/**
 * The same functions, taking numbers and bigints alike.
 *
 * @param {Cluster} imports
 * @returns {Cluster}
 */
export function checked(imports) {
  const takingIds = Object.entries(imports).map(([name, call]) => [
    name,
    (/** @type {unknown[]} */ ...ids) => call(...ids.map(whole)),
  ]);
  return {
    ...Object.fromEntries(takingIds),
    now: imports.now,
    getContainer: (id) => imports.getContainer(BigInt(whole(id))),
    pastUsage: ({ tag, val }, halfLife) => imports.pastUsage({ tag, val: whole(val) }, BigInt(whole(halfLife))),
    log: (line) => imports.log(show(line)),
  };
}

/** @param {unknown} value */
export function show(value) {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  return JSON.stringify(value, (_, inner) => (typeof inner === "bigint" ? Number(inner) : inner));
}
