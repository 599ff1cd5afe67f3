import { parse } from "discord-markdown-parser";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DESTINATIONS } from "../../src/destinations/index.js";
import { expectAcceptable, KINDS, shownIn } from "./services.js";

function write(kind, data, { template, type = "a", reference = null, space } = {}) {
  const envelope = `{"id":"e","data":${JSON.stringify(data, null, space)}}`;
  const event = { id: "e", type, reference, envelope, body: envelope };
  const settings = { options: { template }, locale: "pt-BR", environment: "live" };
  return JSON.parse(DESTINATIONS[kind].write(event, settings));
}

const VISIBLE = [
  ...'\\*_~`|<>#[](){}@:-+.&"/ \naé語1😀',
  ...["**", "__", "```", "\n# ", "\n-# ", "\n> ", "\n>>> ", "\n- ", "\n1. ", "](", "¯\\_(ツ)_/¯"],
  ...["@everyone", "@here", "<@123456789012345678>", "<t:1:R>", "https://a.example", "<at>", "🇧🇷"],
];
const textOf = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((all) => all.join(""));
const anyText = fc
  .tuple(textOf([...VISIBLE, ..."\0\r\t\u202e\u0301\ud83d"], 6), fc.constantFrom(1, 1, 40, 3000))
  .map(([text, times]) => text.repeat(times));

const words = textOf(VISIBLE, 5).map((text) => text.replaceAll("{", ""));
const templates = fc
  .array(fc.tuple(words, fc.constantFrom(1, 60), fc.constantFrom("data", "data.a", "data.b.0")), {
    minLength: 1,
    maxLength: 30,
  })
  .map((parts) => parts.map(([text, times, path]) => `${text.repeat(times)}{{${path}}}`).join(""))
  .map((template) => template.slice(0, 1500).replace(/\{[^}]*\}?$/, ""));

test.each(KINDS)("any message for %s is within its limits", (kind) => {
  const data = fc.tuple(
    fc.record({ a: anyText, b: fc.array(anyText, { maxLength: 3 }) }),
    fc.dictionary(anyText, anyText, { maxKeys: 10 }),
  );
  const property = fc.property(data, anyText, templates, ([known, others], text, template) => {
    const event = { type: text.slice(0, 200), reference: text.slice(0, 255) };
    expect(DESTINATIONS[kind].check({ options: { template } })).toEqual([]);
    expectAcceptable(kind, write(kind, { ...known, ...others }, event));
    expectAcceptable(kind, write(kind, known, { ...event, template }));
  });
  fc.assert(property, { seed: 22, numRuns: 150 });
});

/** Gives the text that a parser of Discord's Markdown finds, and names anything else that it finds. */
const readAsDiscord = (content) =>
  parse(content, "extended")
    .map((node) =>
      node.type === "text" ? node.content : node.type === "br" ? "\n" : `«${node.type}»`,
    )
    .join("");

test("a parser of Discord's Markdown finds only the text in a message", () => {
  expect(readAsDiscord("*a* @here https://a.example")).toBe("«em» «here» «url»");
  const pieces = VISIBLE.filter((piece) => !/😀|🇧🇷/u.test(piece));
  const value = textOf(pieces, 12)
    .map((text) => text.trim().replace(/\s*\n\s*/g, "\n"))
    .filter(Boolean);
  const property = fc.property(value, value, (a, b) => {
    const { content } = write("discord", { a, b }, { template: "{{data.a}}{{data.b}}" });
    expect(readAsDiscord(content)).toBe(a + b);
  });
  fc.assert(property, { seed: 22, numRuns: 3000 });
});

test("a path gives what JSON.parse finds there, whatever the white space", () => {
  const value = fc.jsonValue({ maxDepth: 3 });
  const property = fc.property(value, value, fc.constantFrom(0, 2), (before, found, space) => {
    const data = { before, list: [before, { a: [found] }], after: before };
    const message = write("slack", data, { template: "{{data.list.1.a}}", space });
    const text = JSON.stringify([found]);
    fc.pre(text.length < 500);
    expect(shownIn("slack", message)).toBe(text);
  });
  fc.assert(property, { seed: 22, numRuns: 300 });
});
