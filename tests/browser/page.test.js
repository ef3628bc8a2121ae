import assert from "node:assert/strict";
import { test } from "node:test";

import { readOff, withPage } from "./support.js";

const tasks = (count, duration) => [{ count, duration, resources: { memory: "1Gi" } }];

/** `early` fills the cluster for 1000 seconds. Halfway through, `late` wants its queue's half for as long. */
function crowded(early = "early", others = []) {
  return {
    settings: {
      "yarn.scheduler.capacity.root.queues": "a,b",
      "yarn.scheduler.capacity.root.a.capacity": 50,
      "yarn.scheduler.capacity.root.b.capacity": 50,
      "yarn.scheduler.capacity.user-limit-factor": -1,
    },
    nodes: [{ count: 10, resources: { memory: "1Gi", vcores: 1 } }],
    apps: [
      { name: early, queue: "a", tasks: tasks(10, 1000) },
      { name: "late", queue: "b", submit: 500, tasks: tasks(5, 500) },
      ...others,
    ],
  };
}

const comparison = { files: { "w.json": crowded() }, command: ["compare", "w.json", "default", "capacity"] };
const cards = (page) => page.locator("#queues article:visible");

test("the totals and the parting are those of the run", () =>
  withPage(comparison, async (page, json) => {
    const labels = await page.locator("#totals thead th").allInnerTexts();
    const cell = (label) => page.locator("#totals tbody tr").nth(1).locator("td").nth(labels.indexOf(label));
    const { total, parting } = json.contenders[1];
    assert.equal(await cell("kills").locator("b").innerText(), String(total.kills));
    assert.equal(await cell("kills").locator(".worse").innerText(), `+${total.kills}`);
    assert.equal(await cell("fairness").locator("b").innerText(), total.fairness.toFixed(3));
    assert.equal(await cell("fairness").locator(".better").count(), 1);
    assert.deepEqual(await page.locator("#partings dd").allInnerTexts(), [parting.first, parting.this]);
  }));

test("the charts show what happened when", () =>
  withPage(comparison, async (page, json) => {
    const { simulated_seconds: end, total } = json.contenders[1];
    const at = (chart, seconds) => readOff(page, chart, seconds / end);
    const strip = (queue) => cards(page).filter({ hasText: queue }).locator("svg").first();
    assert.deepEqual((await at(strip("root.a"), 250)).slice(-2), ["in use 100%", "guarantee 50%"]);
    assert.deepEqual((await at(strip("root.b"), 750)).slice(1), ["with what it is owed 50%", "in use 0%", "guarantee 50%"]);
    assert.equal((await at(page.locator("#waiting svg"), 750))[1], "default 50%");
    assert.equal((await at(page.locator("#fairness svg"), 750))[1], "default 0.5");
    assert.deepEqual((await at(page.locator("#kills svg"), 900)).slice(1), ["default 0", `capacity ${total.kills}`]);
    assert.deepEqual((await readOff(page, page.locator("#waits svg"), 0.5)).slice(1), ["default 50%", "capacity 50%"]);
    assert.equal(await page.locator("#queues path.kills").count(), 1);
  }));

test("markup in names and reasons stays text", () => {
  const markup = `"'><img src=x onerror=console.log(1)>{{7*7}}&amp;`;
  const [workload, config] = [`${markup}.json`, `${markup}.xml`];
  const stray = { name: "</script><script>console.log(2)</script>", queue: "<h1>none</h1>", tasks: tasks(1, 1) };
  const files = { [workload]: crowded(markup, [stray]), [config]: "<configuration/>" };
  return withPage({ files, command: ["compare", workload, config, "capacity"] }, async (page) => {
    assert.deepEqual(await page.locator("h1").allInnerTexts(), [workload]);
    assert.equal(await page.locator("#totals .run").first().innerText(), config);
    assert.ok((await page.locator("#partings dd").last().innerText()).includes(markup));
    const notes = await page.locator("#notes").textContent();
    assert.ok(notes.includes(stray.name) && notes.includes(stray.queue), notes);
    assert.equal((await readOff(page, page.locator("#used svg"), 0.1))[1], `${config} 100%`);
    assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 1]);
  });
});

test("a year in a thousand queues is small, and can be searched and ordered", () => {
  // User n submits an hour's task in each month, and n more seconds of work in the first.
  const app = (user, month) => ({
    name: `${user}-${month}`,
    user: `u${user}`,
    submit: month * 30 * 86400 + user * 2500,
    tasks: tasks(user === 7 && month === 0 ? 9 : 1, user === 7 ? 60 : 3600 + (month ? 0 : user)),
  });
  const apps = Array.from({ length: 12000 }, (_, index) => app(index % 1000, Math.floor(index / 1000)));
  const files = { "year.json": { nodes: [{ count: 4, resources: { memory: "1Gi", vcores: 1 } }], apps } };
  const command = ["compare", "year.json", "fifo", "fair", "--make-queues", "user"];
  return withPage({ files, command }, async (page, _, bytes) => {
    const names = () => cards(page).locator("bdi").allTextContents();
    assert.ok(bytes < 4e6, `${bytes} bytes`);
    assert.equal(await page.locator("#controls output").innerText(), "12 of 1000 queues");
    assert.equal((await names())[0], "root.u999");
    await page.getByText("Show more").click();
    assert.equal(await cards(page).count(), 36);
    await page.getByLabel("Order").selectOption("wait");
    assert.equal((await names())[0], "root.u7");
    await page.getByLabel("Find a queue").fill("U123");
    assert.deepEqual(await names(), ["root.u123"]);
  });
});

test("a simulation's page needs no script, and fits a phone", () => {
  const options = { javaScriptEnabled: false, viewport: { width: 380, height: 800 } };
  return withPage({ files: comparison.files, command: ["simulate", "w.json"], options }, async (page) => {
    assert.deepEqual(await cards(page).locator("bdi").allTextContents(), ["root.a", "root.b"]);
    assert.equal(await page.locator("#partings").count(), 0);
    assert.ok((await page.locator("#used path").boundingBox()).width > 200);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
  });
});

test("the page follows the system's light or dark", () =>
  withPage(comparison, async (page) => {
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      const [paper, ink] = await page.evaluate(() => {
        const { backgroundColor, color } = getComputedStyle(document.body);
        return [backgroundColor, color].map((rgb) => Number(rgb.match(/\d+/)[0]));
      });
      assert.ok((colorScheme === "light" ? paper - ink : ink - paper) > 150, `${colorScheme}: ${paper}, ${ink}`);
    }
  }));
