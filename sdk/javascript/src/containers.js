// What preemption and protection ask about containers.

import { compareLists } from "./amounts.js";
import { whole } from "./surroundings.js";

/** @import { Cluster, Container, Eviction, Queue } from "./contract.js" */
/** @import { Parts } from "./index.js" */

/**
 * Killing a master ends all of its app's containers.
 *
 * @param {Container} container
 */
export const isMaster = (container) => container.request === null && container.state !== "reserved";

/** @param {Container} container */
export const isPreemptable = (container) => container.state === "running" && !container.protected;

/**
 * How much running time a kill at `now` would destroy.
 *
 * @param {Container} container
 * @param {bigint} now
 */
export function unsavedWork(container, now) {
  const saved = container.lastCheckpoint ?? container.started;
  return now > saved ? now - saved : 0n;
}

/**
 * A leaf's preemptable containers, masters aside: the app that is served last first, and its newest first.
 *
 * @param {Cluster} cluster
 * @param {Queue} leaf
 * @param {number} partition
 */
export function tasksIn(cluster, leaf, partition) {
  const held = cluster.apps(leaf.id, partition).flatMap((app) => cluster.containersOf(app.id));
  return held.filter((it) => it.partition === partition && isPreemptable(it) && !isMaster(it)).reverse();
}

/**
 * The smallest key first. Ties keep their order.
 *
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Parts} keyOf
 */
export function sortedBy(items, keyOf) {
  const keyed = items.map((item) => ({ item, key: keyOf(item).map(Number) }));
  return keyed.sort((left, right) => compareLists(left.key, right.key)).map(({ item }) => item);
}

/**
 * @param {Container[]} containers
 * @param {string} reason
 * @param {Partial<Pick<Eviction, "beneficiary" | "wait">>} [options]
 * @returns {Eviction}
 */
export function evict(containers, reason, { beneficiary = null, wait = null } = {}) {
  return {
    containers: containers.map((container) => BigInt(whole(container.id))),
    reason: String(reason),
    beneficiary: beneficiary === null ? null : whole(beneficiary),
    wait: wait === null ? null : BigInt(whole(wait)),
  };
}
