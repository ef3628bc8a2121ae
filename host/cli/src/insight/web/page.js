// Asks the host for what the address names, shows it, and asks again.

import { readOff } from "./chart.js";
import { address, fill, find, link, tabs, tag, view } from "./dom.js";
import * as sections from "./sections.js";
import { counted, duration, number, theirs } from "./words.js";

const PAUSE_MS = 2000;
const QUEUES_AT_FIRST = 15;

const dialog = /** @type {HTMLDialogElement} */ (find("dialog"));
const searches = [...document.querySelectorAll("input")];

/** @type {Overview | undefined} */
let shown;
let asking = new AbortController();

/** @type {(path: string, signal: AbortSignal) => Promise<any>} */
async function ask(path, signal) {
  const query = view();
  if (!query.has("queues")) query.set("queues", String(QUEUES_AT_FIRST));
  const answer = await fetch(`${path}?${query}`, { signal }).catch(() => {
    throw new Error("`heddle web` does not answer. If you start it again, use the new link that it prints.");
  });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

/** @param {Overview} overview */
function show(overview) {
  const { queues, queues_found, apps, apps_found, nodes, now, started, user } = (shown = overview);
  document.title = `${queues[0].queue} · Heddle`;
  fill(find("h1"), ...sections.crumbs(overview));
  fill(find("#about"), `${counted(nodes, "node")} · up ${duration(now - started)} · as `, theirs(user));
  for (const name of /** @type {const} */ (["tiles", "use"])) fill(find(`#${name}`), ...sections[name](overview));
  for (const name of /** @type {const} */ (["queues", "apps", "kills", "policies"])) {
    fill(find(`#${name} .card`), ...sections[name](overview));
  }
  /** @type {(count: number, found: number, which: string) => string} */
  const part = (count, found, which) => (count < found ? `${which} ${number(count)} of ${number(found)}` : number(found));
  fill(find("#queues output"), part(queues.length - 1, queues_found, "the busiest"));
  fill(find("#apps output"), part(apps.length, apps_found, "the newest"));
  const states = ["", "waiting", "running", "ended"];
  fill(find("#apps nav"), ...tabs("app_state", view().get("app_state") ?? "", states.map((state) => [state, state || "all"])));
  find("#queues").hidden = queues[0].is_leaf;
  find("main").hidden = false;
}

/** @param {unknown} error */
const words = (error) => theirs(error instanceof Error ? error.message : String(error));

/** @param {AbortSignal} signal */
async function explain(signal) {
  if (!view().has("explain")) return dialog.close();
  const parts = await ask("explain", signal).then(
    (explanation) => sections.explanation(explanation, Date.now()),
    (error) => [tag("p", words(error))],
  );
  if (signal.aborted) return;
  fill(find("#explanation"), ...parts);
  if (!dialog.open) dialog.showModal();
}

/** @param {AbortSignal} signal */
async function survey(signal) {
  const trouble = find("#trouble");
  try {
    show(await ask("overview", signal));
    trouble.hidden = true;
  } catch (error) {
    if (signal.aborted) return;
    fill(trouble, words(error), " ", view().has("queue") && link({ queue: "" }, "Show all queues."));
    trouble.hidden = false;
  }
}

async function refresh() {
  asking.abort();
  const { signal } = (asking = new AbortController());
  if (document.hidden && shown) return;
  for (const search of searches) if (search !== document.activeElement) search.value = view().get(search.name) ?? "";
  await Promise.all([explain(signal), survey(signal)]);
  setTimeout(() => signal.aborted || refresh(), PAUSE_MS);
}

/** @param {PointerEvent} event */
function point({ target, clientX, clientY }) {
  const [chart, readout] = [target instanceof Element ? target.closest(".chart") : null, find("#readout")];
  const queue = shown?.queues.find(({ queue }) => queue === chart?.getAttribute("data-queue"));
  const box = chart?.getBoundingClientRect();
  const lines = shown && queue && box ? readOff(queue, shown, (clientX - box.left) / box.width) : [];
  fill(readout, ...lines);
  readout.hidden = lines.length === 0;
  readout.style.left = `${Math.min(clientX + 14, innerWidth - readout.offsetWidth - 24)}px`;
  readout.style.top = `${Math.min(clientY + 14, innerHeight - readout.offsetHeight - 8)}px`;
}

for (const search of searches) {
  search.addEventListener("input", () => location.replace(address({ [search.name]: search.value })));
}
find("dialog button").addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => {
  if (view().has("explain")) location.assign(address({ explain: "" }));
});
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", refresh);
document.addEventListener("pointermove", point);
refresh();
