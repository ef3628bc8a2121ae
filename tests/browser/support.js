import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export const folder = mkdtempSync(join(tmpdir(), "heddle-browser-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** A new page, with all that it complains of and asks for from now on. */
export async function open(url, options) {
  const page = await browser.newPage(options);
  const [problems, requests] = [[], []];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(url);
  return { page, problems, requests };
}

/** Runs `heddle` among `files`, and gives `check` the page, the same run's JSON and the page's size in bytes. */
export async function withPage({ files, command, options = {} }, check) {
  for (const [name, contents] of Object.entries(files)) {
    writeFileSync(join(folder, name), typeof contents === "string" ? contents : JSON.stringify(contents));
  }
  const settings = { cwd: folder, env: { ...process.env, XDG_CACHE_HOME: folder }, maxBuffer: 1 << 26 };
  const json = JSON.parse(execFileSync(process.env.HEDDLE, [...command, "--json", "--html", "page.html"], settings));

  const path = join(folder, "page.html");
  const { page, problems, requests } = await open(pathToFileURL(path).href, options);
  await check(page, json, statSync(path).size);

  assert.deepEqual(problems, []);
  assert.deepEqual(requests, [page.url()]);
  await page.close();
}

/** The lines of the readout, with the pointer this far across a chart. */
export async function readOff(page, chart, fraction) {
  await chart.scrollIntoViewIfNeeded();
  const { width, height } = await chart.boundingBox();
  await chart.hover({ position: { x: width * fraction, y: height / 2 } });
  return (await page.locator("#readout p").allInnerTexts()).map((line) => line.replace(/\s+/g, " "));
}
