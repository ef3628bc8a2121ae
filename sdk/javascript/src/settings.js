// A policy's typed settings, which accept the same text as a Rust policy's.

/**
 * @template T
 * @typedef {object} Setting
 * @property {string} kind What it accepts, to complete "expected ...".
 * @property {string} default
 * @property {string} help
 * @property {(text: string) => T} parse Throws a RangeError that says what is wrong.
 */

/** @typedef {{min?: number, max?: number}} Range */

/**
 * @template T
 * @param {string} kind
 * @param {(text: string) => T | undefined} read
 * @param {unknown} fallback
 * @param {string} help
 * @param {Range} [range]
 * @returns {Setting<T>}
 */
function setting(kind, read, fallback, help, { min, max } = {}) {
  /** @param {string} given */
  const parse = (given) => {
    const value = read(given.trim());
    if (value === undefined) throw new RangeError(`expected ${kind}, found ${JSON.stringify(given)}`);
    if (min !== undefined && Number(value) < min) throw new RangeError(`${given} is below ${min}`);
    if (max !== undefined && Number(value) > max) throw new RangeError(`${given} is above ${max}`);
    return value;
  };
  return { kind, default: String(fallback), help, parse };
}

/** @type {(pattern: RegExp) => (given: string) => number | undefined} */
const numberLike = (pattern) => (given) => (pattern.test(given) && Number.isFinite(+given) ? +given : undefined);

/** @type {(fallback: number, help: string, range?: Range) => Setting<number>} */
export const number = (...rest) => setting("a number", numberLike(/^[-+]?[\d.]+(e[-+]?\d+)?$/i), ...rest);

/** @type {(fallback: number, help: string, range?: Range) => Setting<number>} */
export const whole = (...rest) => setting("a whole number", numberLike(/^[-+]?\d+$/), ...rest);

/** @type {(fallback: boolean, help: string) => Setting<boolean>} */
export const flag = (...rest) =>
  setting("true or false", (given) => [false, true].find((it) => String(it) === given.toLowerCase()), ...rest);

/** @type {(fallback: string, help: string) => Setting<string>} */
export const text = (...rest) => setting("text", String, ...rest);

/** @type {(fallback: string[], help: string) => Setting<string[]>} */
export const list = (...rest) =>
  setting("a list with commas", (given) => given.split(/\s*,\s*/).filter(Boolean), ...rest);

/** @type {Record<string, number>} */
const UNITS = { w: 604_800_000, d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const TERM = /([\d.]+) *(ms|[wdhms]) */g;
const LONGEST = 1000 * 366 * UNITS.d;

/** @param {string} given */
function millis(given) {
  const terms = /^[\d.]+$/.test(given) ? `${given}s` : given;
  const sum = [...terms.matchAll(TERM)].reduce((sum, [, count, unit]) => sum + Number(count) * UNITS[unit], 0);
  return terms && !terms.replace(TERM, "") && sum <= LONGEST ? BigInt(Math.round(sum)) : undefined;
}

/**
 * A length of time, written as `90s` or `1h30m`, and read in milliseconds.
 *
 * @type {(fallback: string, help: string) => Setting<bigint>}
 */
export const period = (...rest) => setting("a time such as 90s, 10m or 2h", millis, ...rest);
