import assert from "node:assert/strict";
import { test } from "node:test";

import { until, withHost } from "./host.js";
import { readOff } from "./support.js";

const halves = (one, other) => ({
  queues: { "root.queues": `${one},${other}`, [`root.${one}.capacity`]: 50, [`root.${other}.capacity`]: 50 },
  slots: 4,
});

const texts = async (locator) => (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
const row = (page, section, text) => page.locator(`${section} tbody tr`).filter({ hasText: text });

/** `borrower` fills the cluster, and then gives half of it up to `owner`. */
async function preempt({ heddle, run }, [borrower, owner], names = ["nightly", "report"]) {
  const app = (id) => JSON.parse(heddle("apps", id, "--json"));
  const first = run(borrower, names[0], 4);
  await until("the borrower to run", () => app(first).running === 4);
  const second = run(owner, names[1], 2);
  await until("the owner to run", () => app(second).running === 2);
}

test("it follows a borrower that is preempted, and explains it", () =>
  withHost(halves("batch", "web"), (host) =>
    host.browse({}, async (page) => {
      await page.getByText("Nothing has been killed.").waitFor();
      await preempt(host, ["batch", "web"]);
      await row(page, "#apps", "report").filter({ hasText: "2 running" }).waitFor();
      await row(page, "#queues", "web").locator("td").nth(2).filter({ hasText: "2 GiB" }).waitFor();

      const cells = await texts(row(page, "#queues", "batch").locator("td"));
      assert.deepEqual([...cells.slice(2, 5), ...cells.slice(6, 8)], ["2 GiB", "2 GiB", "2 GiB", "1", "2"]);
      const now = await readOff(page, row(page, "#queues", "batch").locator(".chart"), 0.997);
      assert.deepEqual(now, ["now", "in use 50%", "waiting 50%", "guarantee 50%"]);
      assert.match(await row(page, "#apps", "nightly").innerText(), /It waits for 2 containers/);
      assert.deepEqual((await texts(page.locator("#kills h3 > a"))).sort(), ["app-1.3", "app-1.4"]);
      for (const kill of await texts(page.locator("#kills article"))) assert.match(kill, /by capacity.*root\.web/);

      await row(page, "#apps", "nightly").getByRole("link", { name: "app-1" }).click();
      assert.match(await page.locator("dialog li.evicted").first().innerText(), /killed by the policy capacity/);
      await page.locator("dialog").getByRole("link", { name: "app-1.4" }).click();
      await page.locator("dialog h2", { hasText: "app-1.4" }).waitFor();
      await page.keyboard.press("Escape");
      await page.getByRole("link", { name: "waiting", exact: true }).click();
      await row(page, "#apps", "report").waitFor({ state: "detached" });
      assert.equal(await page.locator("dialog").isVisible(), false);
    }),
  ));

test("markup in names and reasons stays text", () => {
  const [borrower, owner] = ["<img/src=x/onerror=alert(1)>", `"'><h1>&amp;`];
  const name = "</script><script>console.log(2)</script>\u202e";
  return withHost(halves(borrower, owner), async (host) => {
    const { heddle } = host;
    // It spares what has run for less than an hour, which the live policy does not.
    heddle("policy", "shadow", heddle("policy", "push", "minimum-runtime", "--set", "runtime=1h"));
    await preempt(host, [borrower, owner], [name, "<b>bold</b>"]);
    await host.browse({}, async (page) => {
      await page.locator("#policies li", { hasText: "would spare" }).first().waitFor();
      assert.deepEqual(await texts(page.locator("#queues tbody th")), [borrower, owner]);
      assert.deepEqual(await texts(page.locator("#apps th > bdi")), ["<b>bold</b>", name.replace("\u202e", "\\u{202e}")]);
      await page.getByRole("link", { name: "app-1", exact: true }).first().click();
      for (const place of ["#kills article", "#policies li", "dialog li.evicted"]) {
        const text = await page.locator(place).first().textContent();
        assert.ok(text.includes(`root.${borrower} holds more`) && text.includes(`root.${owner}`), text);
      }
      await page.keyboard.press("Escape");
      await page.locator("#queues").getByRole("link", { name: borrower }).click();
      await page.locator("h1", { hasText: borrower }).waitFor();
      assert.deepEqual(await Promise.all(["img", "script", "h1"].map((tag) => page.locator(tag).count())), [1, 1, 1]);
    });
  });
});

test("no script on the page can make markup of a string", () =>
  withHost(halves("a", "b"), ({ browse }) =>
    browse({ expected: /TrustedHTML/ }, (page) =>
      assert.rejects(page.evaluate(() => (document.body.innerHTML = "<p>")), /TrustedHTML/),
    ),
  ));

test("of a thousand queues it shows the busiest, and any can be found", () => {
  const names = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
  const queues = { "root.queues": names("org", 40).join() };
  for (const org of names("org", 40)) {
    Object.assign(queues, { [`root.${org}.capacity`]: 2.5, [`root.${org}.queues`]: names("team", 24).join() });
    for (const team of names("team", 24)) queues[`root.${org}.${team}.capacity`] = "1w";
  }
  return withHost({ queues, slots: 1000 }, ({ run, browse }) => {
    run("root.org37.team21", "needle", 2);
    return browse({}, async (page) => {
      const shown = () => texts(page.locator("#queues tbody th"));
      assert.equal(await page.locator("#queues output").innerText(), "the busiest 15 of 1,000");
      assert.deepEqual((await shown()).slice(-2), ["org37", "team21"]);
      for (const count of [60, 240, 960, 1000]) {
        await page.getByText("Show more").click();
        await until(`${count} rows`, async () => (await page.locator("#queues tbody tr").count()) === count);
      }
      await page.getByLabel("Find a queue").fill("ORG12.team23");
      await until("one row", async () => (await shown()).join() === "root.org12.team23");
      await page.locator("#queues").getByRole("link", { name: "root.org12.team23" }).click();
      await page.locator("h1").getByRole("link", { name: "org12" }).click();
      await until("its children", async () => (await page.locator("#queues output").innerText()).endsWith("of 24"));
      await page.getByText("No apps here.").waitFor();
    });
  });
});

test("a tenant sees its own subtree, on a phone too, until its token is revoked", () =>
  withHost(halves("mine", "rival"), async (host) => {
    const token = host.heddle("tenant", "add", "team", "--queue", "root.mine");
    host.heddle("policy", "promote", host.heddle("policy", "push", "aging"));
    await preempt(host, ["mine", "rival"], ["nightly", "takeover"]);
    const options = { viewport: { width: 380, height: 800 } };
    await host.browse({ token, options, expected: /status of 40[34]/ }, async (page) => {
      await page.locator("#kills").getByRole("link", { name: "app-1.4" }).click();
      await page.locator("dialog li.evicted").waitFor();
      assert.equal(await page.locator("h1").innerText(), "root.mine");
      assert.doesNotMatch(await page.content(), /rival|takeover|app-2/);
      assert.doesNotMatch(await page.locator("#policies").innerText(), /rev-1/);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);

      await page.evaluate(() => (location.hash = "queue=root.rival"));
      await page.getByRole("alert").filter({ hasText: "there is no queue" }).waitFor();
      host.heddle("tenant", "remove", "team");
      await page.getByRole("alert").filter({ hasText: "token" }).waitFor();
    });
  }));
