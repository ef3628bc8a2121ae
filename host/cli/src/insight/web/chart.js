// A queue's use against its guarantee: over time, and now.

import { make, tag } from "./dom.js";
import { duration, percent } from "./words.js";

const HEIGHT = 1000;
const WHOLE = 1e6;

/** @typedef {{guarantee: number, used: number, pending: number}} Point */

/**
 * From the back to the front, each with how high it reaches.
 * @type {[string, (point: Point) => number][]}
 */
const LAYERS = [
  ["waiting", ({ used, pending }) => used + pending],
  ["owed", ({ guarantee, used, pending }) => (used < guarantee ? Math.min(guarantee, used + pending) : 0)],
  ["borrowed", ({ used }) => used],
  ["used", ({ guarantee, used }) => Math.min(used, guarantee)],
];

/** @type {(queue: Queue) => Point[]} */
const pointsOf = (queue) =>
  queue.used_shares.map((used, at) => ({ used, guarantee: queue.guarantee_shares[at], pending: queue.pending_shares[at] }));

/** @param {Overview} overview */
const stepsOf = (overview) => overview.window_seconds / overview.step_seconds;

/** @param {Point[]} points what waits may be many clusters' worth, so it gets only the room above the rest */
function ceiling(points) {
  const highest = Math.max(...points.map(({ guarantee, used }) => Math.max(guarantee, used)));
  const least = (highest || Math.max(...points.map(({ pending }) => pending)) || WHOLE) * 1.15;
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5].find((round) => round * power >= least) ?? 10);
}

/** @type {(queue: Queue, overview: Overview, rules?: number) => Element} */
export function chart(queue, overview, rules = 0) {
  const [points, steps] = [pointsOf(queue), stepsOf(overview)];
  const [top, first] = [ceiling(points), steps - points.length];
  const y = (/** @type {number} */ share) => Math.round(HEIGHT * (1 - Math.min(1, share / top)));
  const stairs = (/** @type {(point: Point) => number} */ reach) => points.map((point) => `V${y(reach(point))}h1`).join("");
  const grid = Array.from({ length: rules }, (_, index) => `M0 ${(HEIGHT * index) / rules}H${steps}`).join("");
  const frame = { viewBox: `0 0 ${steps} ${HEIGHT}`, preserveAspectRatio: "none", "data-queue": queue.queue };
  return make(
    "svg.chart",
    { ...frame, role: "img", "aria-label": "Use against guarantee over time" },
    make("path.rule", { d: grid }),
    ...LAYERS.map(([name, reach]) => make(`path.${name}`, { d: `M${first} ${HEIGHT}${stairs(reach)}V${HEIGHT}Z` })),
    make("path.guarantee", { d: `M${first} ${y(points[0].guarantee)}${stairs(({ guarantee }) => guarantee)}` }),
  );
}

/** @type {(queue: Queue, overview: Overview) => Element} */
export function plot(queue, overview) {
  const [top, rules] = [ceiling(pointsOf(queue)), 5];
  const heights = Array.from({ length: rules + 1 }, (_, index) => percent((top * (rules - index)) / rules));
  const times = [4, 3, 2, 1].map((quarters) => `${duration(overview.window_seconds * 250 * quarters)} ago`);
  const labels = (/** @type {string[]} */ texts) => texts.map((text) => tag("span", text));
  return tag("div.plot", tag("div.up", ...labels(heights)), chart(queue, overview, rules), tag("div.across", ...labels([...times, "now"])));
}

export const legend = () =>
  tag(
    "p.legend",
    tag("span.used", "in use"),
    tag("span.borrowed", "borrowed"),
    tag("span.owed", "waiting, within its guarantee"),
    tag("span.waiting", "waiting for more"),
    tag("span.guarantee", "guarantee"),
  );

/** @type {(point: Point, end: number) => Element} */
export function meter(point, end) {
  const x = (/** @type {number} */ value) => (end ? Math.min(100, (100 * value) / end) : 0);
  const bars = LAYERS.map(([name, reach]) => make(`rect.${name}`, { width: x(reach(point)), height: 1 }));
  const mark = point.guarantee < end && make("path.guarantee", { d: `M${x(point.guarantee)} 0v1` });
  return make("svg.meter", { viewBox: "0 0 100 1", preserveAspectRatio: "none", "aria-hidden": "true" }, ...bars, mark);
}

/** @param {Queue} queue its guarantee is at the middle, so that queues of any size compare */
export function presentMeter(queue) {
  const point = pointsOf(queue)[queue.used_shares.length - 1];
  return meter(point, 2 * point.guarantee || point.used + point.pending);
}

/** @type {(queue: Queue, overview: Overview, fraction: number) => Element[]} */
export function readOff(queue, overview, fraction) {
  const [points, steps] = [pointsOf(queue), stepsOf(overview)];
  const back = Math.max(0, steps - 1 - Math.floor(fraction * steps));
  const point = points[points.length - 1 - back];
  if (!point) return [];
  const line = (/** @type {string} */ label, /** @type {number} */ share) => tag("p", label, " ", tag("b", percent(share)));
  const when = back ? `${duration(back * overview.step_seconds * 1000)} ago` : "now";
  return [tag("p.soft", when), line("in use", point.used), line("waiting", point.pending), line("guarantee", point.guarantee)];
}
