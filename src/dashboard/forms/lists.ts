/*
 * In every field that takes a list, commas, semicolons and line breaks all end an item.
 * An item that has one of those in it goes in double quotes, as in a spreadsheet's CSV.
 */

const ITEM = /[ \t]*"((?:[^"\n]|"")*)"[ \t]*(?=[,;\n]|$)|[^,;\n]+/g;

export function splitList(text: string): string[] {
  const items = [...text.matchAll(ITEM)].map(
    ([item, quoted]) => quoted?.replaceAll('""', '"') ?? item,
  );
  return items.map((item) => item.trim()).filter(Boolean);
}

/** Splits at spaces too, for ids, types and numbers, which can't contain one. */
export function splitWords(text: string): string[] {
  return splitList(text).flatMap((item) => item.split(/\s+/));
}

/** Writes the text that `splitList` reads back as these items. */
export function listText(items: string[], separator: ", " | "\n"): string {
  const written = items.map((item) =>
    /[,;]|^"/.test(item) ? `"${item.replaceAll('"', '""')}"` : item,
  );
  return written.join(separator);
}
