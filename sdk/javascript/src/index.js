// Write a Heddle policy: make what `policy()` returns the default export of policy.js.
//
// The records, and the functions of `cluster`, are typed from the contract in wit/. Times (in milliseconds), amounts
// and container ids are bigints, and what is absent is null.

export { eachMin, minus, Scale, total } from "./amounts.js";
export { evict, isMaster, isPreemptable, sortedBy, tasksIn, unsavedWork } from "./containers.js";
export { flag, list, number, period, text, whole } from "./settings.js";

/** @import * as wit from "./contract.js" */
/** @import { Setting } from "./settings.js" */

/** @typedef {wit.Cluster} Cluster */
/** @typedef {wit.Container} Container */
/** @typedef {(number | bigint | boolean)[]} Parts Compared from the left. The smallest goes first, false before true. */
/** @typedef {Parts | {parts: Parts, expires: bigint}} Key Up to eight parts, and perhaps when to ask for them again. */

/**
 * A policy fills each role whose function it has. An answer must follow from the settings and the cluster alone.
 *
 * @template S
 * @typedef {object} Policy
 * @property {string} summary
 * @property {{[K in keyof S]: Setting<S[K]>}} [settings] `timeSlice` is set as `--set NAME.time-slice=...`.
 * @property {(settings: S) => Partial<wit.Needs>} [needs] Turn off what keys do not read, to be asked less often.
 * @property {(queue: wit.QueueFacts, cluster: Cluster, settings: S) => Key} [queueKey]
 * @property {(app: wit.AppFacts, cluster: Cluster, settings: S) => Key} [appKey]
 * @property {(user: wit.UserFacts, cluster: Cluster, settings: S) => Key} [userKey] Asked for when `byUser` is needed.
 * @property {(container: Container, cluster: Cluster, settings: S) => boolean} [protects]
 * @property {(round: wit.Round, cluster: Cluster, settings: S) => Partial<wit.Plan> | Iterable<wit.Eviction>} [plan]
 */

/**
 * Gives a policy's functions their types.
 *
 * @template S
 * @param {Policy<S>} declared
 */
export function policy(declared) {
  return declared;
}
