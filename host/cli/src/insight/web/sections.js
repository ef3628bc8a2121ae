// From the host's answers to the parts of the page.

import { chart, legend, meter, plot, presentMeter } from "./chart.js";
import { address, link, make, table, tabs, tag, view } from "./dom.js";
import { ago, amount, amounts, counted, duration, explained, number, prose, resourceName, theirs } from "./words.js";

const DISAGREEMENTS = 6;
const MOMENT_MS = 2000;

/** @type {Record<string, string>} */
const MOODS = { WAITING: "wary", RUNNING: "busy", SUCCEEDED: "good", FAILED: "bad", LIVE: "good", SHADOW: "shadow", ROLLED_BACK: "bad" };

const lower = (/** @type {string} */ name) => name.toLowerCase().replaceAll("_", " ");
const pill = (/** @type {string} */ state) => tag(`span.pill.${MOODS[state] ?? ""}`, lower(state));
const none = (/** @type {string} */ text) => tag("p.none", text);

/** @type {(queue: string, label?: string) => Element} */
const queueLink = (queue, label = queue) => link({ queue, find_queue: "", queues: "", explain: "" }, theirs(label));

/** @param {Overview} overview */
export function crumbs({ top, queues: [{ queue }] }) {
  const names = [top, ...queue.slice(top.length).split(".").slice(1)];
  const above = names.slice(0, -1).flatMap((name, at) => [queueLink(names.slice(0, at + 1).join("."), name), tag("i", "/")]);
  return [...above, theirs(names[above.length / 2])];
}

/** @param {Overview} overview */
export function tiles({ total, queues: [queue] }) {
  /** @type {(label: string, value: string, ...rest: (Element | string)[]) => Element} */
  const tile = (label, value, ...rest) => tag("div.card", tag("p.kind", label), tag("b", value), ...rest);
  const resources = Object.keys(total).filter((name) => total[name] > 0).map((name) => {
    const [used, guarantee, pending] = [queue.used[name], queue.guarantee[name], queue.pending[name]];
    const isWhole = guarantee >= total[name];
    const of = tag("small", `of ${amount(name, guarantee)}${isWhole ? "" : " guaranteed"}`);
    const end = Math.min(total[name], Math.max(2 * guarantee, used));
    return tile(resourceName(name), amount(name, used), of, meter({ used, guarantee, pending }, end));
  });
  const asked = amounts(queue.pending);
  const wait = asked || queue.apps_waiting > 0 ? duration(queue.longest_wait_ms) : "none";
  return [
    ...resources,
    tile("apps running", number(queue.apps_running), tag("small", `and ${number(queue.apps_waiting)} waiting`)),
    tile("longest wait", wait, tag("small", asked && `${asked} asked for`)),
    tile("preempted", number(queue.preemptions), tag("small", "since the host started")),
  ];
}

/** @param {Overview} overview */
export function use(overview) {
  const [queue] = overview.queues;
  const windows = tabs("window", overview.window_seconds, overview.windows.map((span) => [span, duration(span * 1000)]));
  const title = [tag("h3", "Share of the cluster"), legend(), explained(queue.queue, "Explain")];
  return [tag("div.heading", ...title, make("nav.tabs", { "aria-label": "Time" }, ...windows)), plot(queue, overview)];
}

/** @param {Overview} overview */
export function queues(overview) {
  const [[top, ...below], isSearch] = [overview.queues, view().has("find_queue")];
  if (!below.length) return [none("No queue here has that in its path.")];
  const row = (/** @type {Queue} */ queue) => {
    const names = queue.queue.slice(top.queue.length + 1).split(".");
    const indent = isSearch ? [] : names.slice(1).map(() => tag("i"));
    const name = queueLink(queue.queue, isSearch ? queue.queue : names[names.length - 1]);
    const [memory, pending] = [queue.used["memory-mb"], queue.pending["memory-mb"]];
    return tag(
      "tr",
      tag(queue.is_leaf ? "th" : "th.parent", tag("div", ...indent, name)),
      tag("td", chart(queue, overview)),
      tag("td", presentMeter(queue)),
      make("td", { title: amounts(queue.used) }, memory > 0 && amount("memory-mb", memory)),
      make("td.soft", { title: amounts(queue.guarantee) }, amount("memory-mb", queue.guarantee["memory-mb"])),
      make("td", { title: amounts(queue.pending) }, pending > 0 && amount("memory-mb", pending)),
      tag("td", pending > 0 && duration(queue.longest_wait_ms)),
      tag("td", queue.apps_running + queue.apps_waiting > 0 && number(queue.apps_running + queue.apps_waiting)),
      tag("td", queue.preemptions > 0 && number(queue.preemptions)),
      tag("td", explained(queue.queue, "why")),
    );
  };
  const span = `last ${duration(overview.window_seconds * 1000)}`;
  const header = ["queue", span, "now", "in use", "guarantee", "waiting", "for", "apps", "preempted", ""];
  const more = below.length < overview.queues_found && make("a.more", { href: address({ queues: below.length * 4 }) }, "Show more");
  return [table(header, below.map(row)), more];
}

/** @param {Overview} overview */
export function apps({ apps, now }) {
  const row = (/** @type {App} */ app) => {
    const kinds = /** @type {const} */ (["running", "waiting", "succeeded", "failed", "preempted"]);
    const tasks = kinds.filter((kind) => app[kind] > 0).map((kind) => `${number(app[kind])} ${kind}`);
    return tag(
      "tr",
      tag("td", explained(app.id), tag("small", ago(app.submitted, now))),
      tag("th", theirs(app.name), tag("small", theirs(app.user))),
      tag("td.words", queueLink(app.queue)),
      tag("td", pill(app.state)),
      tag("td.words", tasks.join(", "), tag("small", amounts(app.used))),
      tag("td", ...prose(app.reason)),
    );
  };
  return [apps.length ? table(["app", "name", "queue", "state", "tasks", "why"], apps.map(row)) : none("No apps here.")];
}

/** @param {Overview} overview */
export function kills({ kills, now }) {
  const item = (/** @type {Kill[]} */ alike) => {
    const { time, queue, node, text, preemption } = alike[0];
    const names = alike.map(({ container }) => container).sort(new Intl.Collator("en", { numeric: true }).compare);
    const nodes = new Set(alike.map((kill) => kill.node)).size;
    const where = tag("small", "in ", queueLink(queue), " on ", nodes > 1 ? counted(nodes, "node") : theirs(node));
    const by = preemption && `by ${[preemption.revision, preemption.policy, preemption.version].filter(Boolean).join(" ")}`;
    const whom = preemption?.beneficiary ? ` for ${preemption.beneficiary}` : "";
    return tag(
      "article",
      tag("h3", ...names.map((name) => explained(name)), where, ago(time, now)),
      tag("p", ...prose(preemption ? `Preempted ${by}${whom}${preemption.reason ? `: ${preemption.reason}` : "."}` : text)),
    );
  };
  return kills.length ? together(kills).map(item) : [none("Nothing has been killed.")];
}

/** @param {Kill[]} kills newest first; those of one app, for one reason and at one moment, go in one list */
function together(kills) {
  /** @type {Kill[][]} */
  const lists = [];
  for (const kill of kills) {
    const list = lists.find(([first]) => first.app === kill.app && first.text === kill.text && first.time - kill.time < MOMENT_MS);
    if (list) list.push(kill);
    else lists.push([kill]);
  }
  return lists;
}

/** @param {Overview} overview */
export function policies({ policies, now }) {
  if (!policies) return [none("Revisions are shown to administrators and tenants.")];
  const isInUse = (/** @type {Revision} */ { state }) => Number(state === "LIVE" || state === "SHADOW");
  const revisions = [...policies.revisions].reverse().sort((one, other) => isInUse(other) - isInUse(one));
  const defaults = tag(
    "article",
    tag("h3", "The config's own", tag("small", "in every role that no revision fills")),
    tag("p", policies.defaults.join(", ")),
    ...policies.faults_of_defaults.slice(-1).map((it) => tag("p.bad", theirs(`${it.policy}: ${it.message} `), ago(it.time, now))),
  );
  return [...revisions.map((it) => revision(it, now)), defaults];
}

/** @type {(revision: Revision, now: number) => Element} */
function revision(it, now) {
  const title = [it.id, theirs(`${it.name} ${it.version}`), pill(it.state), it.needs_approval && tag("span.pill.wary", "needs approval")];
  return tag(
    "article",
    tag("h3", ...title, ago(it.promoted ?? it.rollback?.time ?? it.pushed, now)),
    tag("p.soft", ...prose(`${it.roles.join(", ")} on ${it.queue} · pushed by ${it.pushed_by} · ${it.digest}`)),
    it.rollback && tag(it.rollback.by ? "p" : "p.bad", ...prose(`Rolled back: ${it.rollback.reason}`)),
    ...it.recent_faults.slice(-1).map(({ message }) => tag("p.bad", theirs(`${counted(it.faults, "fault")}, lately: ${message}`))),
    ...(it.shadow ? shadow(it.shadow, it.state === "SHADOW", now) : []),
  );
}

/** @type {(shadow: Shadow, isNow: boolean, now: number) => Element[]} */
function shadow({ rounds, rounds_disagreed, would_kill, would_spare, lines_reordered, disagreements }, isNow, now) {
  const often = `${isNow ? "It" : "As a shadow, it"} disagreed in ${number(rounds_disagreed)} of ${counted(rounds, "round")}`;
  const how = `: ${number(would_kill)} more killed, ${number(would_spare)} spared, ${counted(lines_reordered, "line")} reordered`;
  const items = disagreements.slice(-DISAGREEMENTS).reverse().map(({ kind, subject, queue, reason, time }) =>
    tag("li", tag("b", lower(kind)), ...prose(` ${subject} in ${queue} `), ago(time, now), reason && tag("p.soft", ...prose(reason))),
  );
  return [tag("p", `${often}${rounds_disagreed ? how : ""}.`), ...(items.length ? [tag("ul", ...items)] : [])];
}

/** @type {(explanation: Explanation, now: number) => (Element | undefined)[]} */
export function explanation({ subject, summary, chapters, wait }, now) {
  const items = chapters.map(({ time, text, count, containers, preemption }) => {
    const more = count > containers.length ? ` and ${number(count - containers.length)} more` : "";
    const heading = tag("p.soft", ago(time, now), ...prose(count ? ` · ${containers.join(", ")}${more}` : ""));
    return tag(preemption ? "li.evicted" : "li", heading, ...text.split("\n").map((line) => tag("p", ...prose(line))));
  });
  const whose = wait?.app === subject ? "its" : `${wait?.app}'s`;
  const gist = wait && [tag("p.kind", `In ${whose} way`), tag("p", ...prose(wait.obstacle)), tag("p.kind", "It can run"), tag("p", ...prose(wait.remedy))];
  return [tag("h2", theirs(subject)), tag("p", ...prose(summary)), gist && tag("aside", ...gist), tag("ol", ...items)];
}
