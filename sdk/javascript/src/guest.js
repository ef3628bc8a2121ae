// The Wasm side of the boundary: turns a policy into the exports that jco looks for.

import { adapt, checked, show } from "./surroundings.js";

/** @import * as wit from "./contract.js" */
/** @import { Key, Policy } from "./index.js" */

const ROLES = /** @type {const} */ ({
  "app-order": "appKey",
  preemption: "plan",
  protection: "protects",
  "queue-order": "queueKey",
});
const KEY_PARTS = 8;
const EVERYTHING = { usage: true, demand: true, startedReservations: true, totals: true, byUser: false, halfLife: null };

/** Thrown from `load`, it is the contract's `setting-error`. */
class WrongSetting {
  /**
   * @param {string} setting
   * @param {string} problem
   */
  constructor(setting, problem) {
    this.setting = setting;
    this.problem = problem;
  }
}

/**
 * Runs during the build, so what it throws stops the build.
 *
 * @param {Required<Policy<Record<string, unknown>>>} policy
 * @param {wit.Cluster} imports
 * @param {{name: string, version: string, roles: string[]}} declared
 */
export function exportsOf(policy, imports, { name, version, roles }) {
  const cluster = checked(imports);
  const filled = Object.entries(ROLES).flatMap(([role, method]) => (method in policy ? [role] : []));
  if (String(filled) !== String(roles)) {
    throw new TypeError(`policy.js fills [${filled}], but heddle.roles in package.json lists [${roles}]`);
  }
  const fields = Object.entries(policy.settings ?? {});
  const known = new Map(fields.map(([field, it]) => [field.replace(/[A-Z]/g, "-$&").toLowerCase(), { field, ...it }]));
  const settings = Object.fromEntries(fields.map(([field, it]) => [field, it.parse(it.default)]));

  /** @returns {wit.Description} */
  const describe = () => ({
    name,
    version,
    summary: policy.summary ?? "",
    settings: [...known].map(([name, it]) => ({ name, kind: it.kind, default: it.default, help: it.help ?? "" })),
  });

  /** @param {[string, string][]} given */
  const load = (given) => {
    adapt(cluster);
    for (const [key, text] of given) {
      const it = known.get(key);
      if (!it) throw new WrongSetting(key, `no such setting; the policy has ${[...known.keys()].join(", ") || "none"}`);
      try {
        settings[it.field] = it.parse(text);
      } catch (error) {
        throw error instanceof RangeError ? new WrongSetting(key, error.message) : error;
      }
    }
    return { ...EVERYTHING, ...policy.needs?.(settings) };
  };

  /**
   * An exception that escapes is a trap, and the host shows the last line logged as its cause.
   *
   * @template A, R
   * @param {(argument: A) => R} call
   * @returns {(argument: A) => R}
   */
  const reporting = (call) => (argument) => {
    try {
      return call(argument);
    } catch (error) {
      if (!(error instanceof WrongSetting)) cluster.log(`panicked at ${place(error)}: ${show(error)}`);
      throw error;
    }
  };

  return {
    manifest: { describe, load: reporting(load) },
    queueOrder: {
      queueKey: reporting((/** @type {wit.QueueFacts} */ it) => key(policy.queueKey(it, cluster, settings))),
    },
    appOrder: {
      appKey: reporting((/** @type {wit.AppFacts} */ it) => key(policy.appKey(it, cluster, settings))),
      userKey: reporting((/** @type {wit.UserFacts} */ it) => key(policy.userKey?.(it, cluster, settings) ?? [])),
    },
    protection: {
      protects: reporting((/** @type {wit.Container[]} */ containers) =>
        containers.map((it) => Boolean(policy.protects(it, cluster, settings))),
      ),
    },
    preemption: { makePlan: reporting((/** @type {wit.Round} */ it) => plan(policy.plan(it, cluster, settings))) },
  };
}

/** @param {Key} answer */
function key(answer) {
  const { parts, expires = null } = Array.isArray(answer) ? { parts: answer } : (answer ?? {});
  if (!Array.isArray(parts) || parts.length > KEY_PARTS) {
    throw new TypeError(`a key is an array of at most eight numbers, not ${show(answer)}`);
  }
  const padded = [0, 0, 0, 0, 0, 0, 0, 0];
  for (let index = 0; index < parts.length; index++) padded[index] = Number(parts[index]);
  return { parts: padded, expires: expires === null ? null : BigInt(expires) };
}

/**
 * @param {Partial<wit.Plan> | Iterable<wit.Eviction>} answer
 * @returns {wit.Plan}
 */
function plan(answer) {
  const given = Symbol.iterator in Object(answer) ? { evictions: [.../** @type {wit.Eviction[]} */ (answer)] } : answer;
  const whole = { evictions: [], drops: [], moves: [], holds: [], ...given };
  if (!answer || "containers" in answer || !whole.evictions.every((it) => Array.isArray(it?.containers))) {
    throw new TypeError("plan must give a plan, or a list of evictions made by evict()");
  }
  return whole;
}

/**
 * The innermost line of the author's own.
 *
 * @param {unknown} error
 */
function place(error) {
  const frames = (error instanceof Error && error.stack?.match(/[^\s(]+:\d+:\d+/g)) || [];
  return frames.find((frame) => !/heddle-sdk\/|node_modules\//.test(frame))?.replace(/^\//, "") ?? "policy.js";
}
