// The JavaScript SDK, outside the sandbox. settings.json says what text means in every language; null is a refusal.

import assert from "node:assert/strict";
import test from "node:test";

import * as heddle from "../../sdk/javascript/src/index.js";
import kinds from "./settings.json" with { type: "json" };

const amount = (memory, vcores) => ({ ...heddle.total([]), memory: BigInt(memory), vcores: BigInt(vcores) });

test("settings read text as in the other languages", () => {
  for (const [kind, cases] of Object.entries(kinds)) {
    const { parse } = heddle[kind]("", "");
    for (const [text, meaning] of Object.entries(cases)) {
      if (meaning === null) assert.throws(() => parse(text), /^RangeError: expected /, text);
      else assert.deepEqual(parse(text), kind === "period" ? BigInt(meaning) : meaning, text);
    }
  }
});

test("a range includes its ends", () => {
  const { parse } = heddle.number(0.5, "", { min: 0, max: 1 });
  assert.deepEqual([parse("0"), parse("1")], [0, 1]);
  assert.throws(() => parse("1.5"), /1.5 is above 1/);
});

test("only counted types are compared", () => {
  const [memory, both] = [1, 2].map((countedTypes) => new heddle.Scale({ countedTypes, total: amount(100, 10) }));
  assert.ok(memory.exceeds(amount(20, 1), amount(10, 5)));
  assert.ok(both.exceeds(amount(10, 5), amount(20, 1)));
  assert.ok(memory.fits(amount(10, 5), amount(20, 1)));
  assert.ok(!both.fits(amount(10, 5), amount(20, 1)));
  assert.deepEqual(heddle.minus(amount(10, 5), amount(20, 1)), amount(0, 4));
});

test("sorting goes by number, from the left, and ties keep their order", () => {
  const keys = { a: [true, 1n], b: [false, 10n], c: [false, 9n], d: [false, 10n] };
  assert.deepEqual(heddle.sortedBy(Object.keys(keys), (name) => keys[name]), ["c", "b", "d", "a"]);
});
