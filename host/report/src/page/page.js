// Finds and orders the queues' cards, and reads values off the charts. The page is complete without it.

const CARDS_AT_A_TIME = 12;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 */
function find(selector, kind) {
  const element = document.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`The page has no ${selector}`);
  return element;
}

function offerControls() {
  const grid = find("#queues .grid", HTMLElement);
  const search = find("#controls input", HTMLInputElement);
  const order = find("#controls select", HTMLSelectElement);
  const more = find("#queues button", HTMLButtonElement);
  const cards = [...grid.querySelectorAll("article")];
  let limit = CARDS_AT_A_TIME;

  function show() {
    const wanted = search.value.trim().toLowerCase();
    const found = cards.filter((card) => card.querySelector("bdi")?.textContent.toLowerCase().includes(wanted));
    found.sort((one, other) => Number(other.dataset[order.value]) - Number(one.dataset[order.value]));
    grid.replaceChildren(...found.slice(0, limit));
    find("#controls output", HTMLElement).textContent = `${grid.children.length} of ${cards.length} queues`;
    more.hidden = found.length <= limit;
  }

  if (cards.length <= 4) return;
  const controls = find("#controls", HTMLElement);
  controls.hidden = false;
  controls.addEventListener("input", show);
  more.addEventListener("click", () => {
    limit *= 3;
    show();
  });
  show();
}

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 60) return `${Math.round(seconds)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${Math.floor(seconds % 60)}s`;
  if (seconds < 86400) return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
  return `${Math.floor(seconds / 86400)}d ${Math.floor((seconds % 86400) / 3600)}h`;
}

/**
 * A path's height at `x`, from 0 to 1, unless its run had ended by then.
 * @param {Element} path
 * @param {number} x
 */
function heightAt(path, x) {
  const steps = [...(path.getAttribute("d") ?? "").matchAll(/(\d+)H([\d.]+)/g)];
  const step = steps.find(([, , end]) => x < Number(end));
  return step && Number(step[1]) / 1000;
}

/**
 * @param {string} label
 * @param {string} value
 * @param {string} [className]
 */
function line(label, value, className = "") {
  const row = document.createElement("p");
  row.append(Object.assign(document.createElement("span"), { textContent: label, className }));
  row.append(Object.assign(document.createElement("b"), { textContent: value }));
  return row;
}

/** @param {PointerEvent} event */
function readOff(event) {
  const readout = find("#readout", HTMLElement);
  const chart = event.target instanceof Element ? event.target.closest("svg") : null;
  readout.hidden = !chart;
  if (!chart) return;

  const box = chart.getBoundingClientRect();
  const x = (Math.max(0, event.clientX - box.left) / box.width) * chart.viewBox.baseVal.width;
  const { width, top, unit } = chart.dataset;
  // The axis of waits has four steps to a doubling.
  const when = Number(width) ? duration((x * Number(width)) / 1000) : `within ${duration(2 ** (Math.floor(x) / 4))}`;
  const format = new Intl.NumberFormat("en", {
    style: unit === "share" ? "percent" : "decimal",
    maximumSignificantDigits: 3,
  });
  readout.replaceChildren(line(when, ""));
  for (const path of chart.querySelectorAll("path")) {
    const height = heightAt(path, x);
    if (height === undefined || !path.dataset.name) continue;
    const value = height * Number(top);
    const swatch = path.classList.contains("line") ? `run ${path.classList[1]}` : "";
    readout.append(line(path.dataset.name, format.format(unit === "count" ? Math.round(value) : value), swatch));
  }
  readout.style.left = `${Math.min(event.clientX + 14, innerWidth - readout.offsetWidth - 24)}px`;
  readout.style.top = `${Math.min(event.clientY + 14, innerHeight - readout.offsetHeight - 8)}px`;
}

offerControls();
document.addEventListener("pointermove", readOff);
