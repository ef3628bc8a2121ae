// A live host with a node on this machine, and `heddle web` in front of it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { folder, open } from "./support.js";

const PATIENCE_MS = 90_000;
const PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption";

const settings = (queues) => ({
  ...Object.fromEntries(Object.entries(queues).map(([key, value]) => [`yarn.scheduler.capacity.${key}`, value])),
  "yarn.scheduler.capacity.user-limit-factor": -1,
  "yarn.scheduler.capacity.maximum-am-resource-percent": 1,
  "yarn.resourcemanager.scheduler.monitor.enable": true,
  [`${PREEMPTION}.monitoring_interval`]: 300,
  [`${PREEMPTION}.max_wait_before_kill`]: 600,
  [`${PREEMPTION}.total_preemption_per_round`]: 1,
  [`${PREEMPTION}.natural_termination_factor`]: 1,
});

export async function until(what, look) {
  for (const deadline = Date.now() + PATIENCE_MS; !(await look()); await sleep(100)) {
    assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
  }
}

/** `queues` has the Capacity Scheduler's keys. The node has room for `slots` tasks. */
export async function withHost({ queues, slots }, check) {
  const cwd = mkdtempSync(join(folder, "host-"));
  const env = { PATH: process.env.PATH, HEDDLE_HOME: join(cwd, "home"), XDG_CACHE_HOME: folder };
  const heddle = (...words) => execFileSync(process.env.HEDDLE, words, { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
  const children = [];

  async function start(words, stream, pattern, token) {
    const child = spawn(process.env.HEDDLE, words, { cwd, env: { ...env, ...(token && { HEDDLE_TOKEN: token }) } });
    const lines = [];
    children.unshift(child);
    createInterface(child[stream]).on("line", (line) => lines.push(line));
    await until(words[0], () => {
      assert.equal(child.exitCode, null, lines.join("\n"));
      return lines.some((line) => pattern.test(line));
    });
    return lines.at(-1);
  }

  const apps = [];
  const run = (queue, name, count) => {
    apps.push(heddle("run", "--detach", `--queue=${queue}`, `--name=${name}`, `--count=${count}`, "sleep", "600"));
    return apps.at(-1);
  };

  /** Fails if the page complains of anything but `expected`, or asks anywhere else. */
  async function browse({ token, options, expected = /^$/ }, look) {
    const url = await start(["web"], "stdout", /^http:/, token);
    const { page, problems, requests } = await open(url, options);
    page.setDefaultTimeout(PATIENCE_MS);
    await page.locator("main").waitFor();
    await look(page);
    await page.close();
    assert.deepEqual(problems.filter((problem) => !expected.test(problem)), []);
    assert.deepEqual(requests.filter((request) => !request.startsWith(url)), []);
  }

  try {
    writeFileSync(join(cwd, "queues.json"), JSON.stringify(settings(queues)));
    const size = `memory=${slots}Gi,vcores=${slots}`;
    await start(["serve", "--local", "--conf=queues.json", `--node-size=${size}`], "stderr", /^ready/);
    await check({ heddle, run, browse });
  } finally {
    // Tasks outlive their host.
    if (apps.length) heddle("kill", ...apps);
    if (apps.length) await until("the tasks to stop", () => JSON.parse(heddle("status", "--json")).containers === 0);
    for (const child of children.filter((child) => child.exitCode === null)) {
      child.kill();
      await once(child, "exit");
    }
  }
}
