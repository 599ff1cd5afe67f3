import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalText, canonicalValue, indent } from "../../src/lib/json-text.js";

test("JSON text is indented and compared as its value would be, whatever its white space", () => {
  const property = fc.property(fc.json(), fc.nat(3), (json, spaces) => {
    const value = JSON.parse(json);
    const text = JSON.stringify(value, null, spaces);
    expect(indent(text)).toBe(JSON.stringify(value, null, 2));
    expect(canonicalText(` ${text}\n`)).toBe(canonicalValue(value));
  });
  fc.assert(property, { seed: 2207, numRuns: 500 });
});

test("data that margins would make 100 times as long is left as it is", () => {
  const deep = `${"[".repeat(100)}${"1,".repeat(500_000)}1${"]".repeat(100)}`;
  expect(indent(deep) === deep).toBe(true);
  expect(canonicalText(deep) === deep).toBe(true);
});
