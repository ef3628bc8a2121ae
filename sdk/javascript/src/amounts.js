// Arithmetic on resources, type by type, and their comparison.

/** @import { Overview, Resources } from "./contract.js" */

/** @param {Resources} amount */
const parts = (amount) => [amount.memory, amount.vcores, ...amount.custom];

/**
 * @param {(left: bigint, right: bigint) => bigint} each
 * @returns {(left: Resources, right: Resources) => Resources}
 */
const zip = (each) => (left, right) => ({
  memory: each(left.memory, right.memory),
  vcores: each(left.vcores, right.vcores),
  custom: /** @type {Resources["custom"]} */ (left.custom.map((part, type) => each(part, right.custom[type]))),
});

/** No type goes below zero. */
export const minus = zip((have, take) => (have > take ? have - take : 0n));

export const eachMin = zip((left, right) => (left < right ? left : right));

const plus = zip((left, right) => left + right);

/** @param {Resources[]} amounts */
export function total(amounts) {
  return amounts.reduce(plus, { memory: 0n, vcores: 0n, custom: [0n, 0n, 0n, 0n, 0n, 0n] });
}

/**
 * Lists of one length, from the left.
 *
 * @param {number[]} left
 * @param {number[]} right
 */
export function compareLists(left, right) {
  for (let index = 0; index < left.length; index++) {
    if (left[index] !== right[index]) return left[index] - right[index];
  }
  return 0;
}

/** Compares amounts as the cluster's resource calculator does: by their shares of the types that it counts. */
export class Scale {
  #totals;

  /** @param {Overview} overview */
  constructor(overview) {
    this.#totals = parts(overview.total).slice(0, overview.countedTypes).map(Number);
  }

  /** @param {Resources} amount */
  #shares(amount) {
    const held = parts(amount);
    return this.#totals.map((whole, type) => whole && Number(held[type]) / whole).sort((a, b) => b - a);
  }

  /**
   * The largest fraction of the cluster that it takes in any type.
   *
   * @param {Resources} amount
   */
  share(amount) {
    return Math.max(0, ...this.#shares(amount));
  }

  /**
   * By the largest shares, then the next largest, and so on.
   *
   * @param {Resources} left
   * @param {Resources} right
   */
  exceeds(left, right) {
    return compareLists(this.#shares(left), this.#shares(right)) > 0;
  }

  /**
   * @param {Resources} size
   * @param {Resources} room
   */
  fits(size, room) {
    const [wanted, free] = [parts(size), parts(room)];
    return this.#totals.every((_, type) => wanted[type] <= free[type]);
  }
}
