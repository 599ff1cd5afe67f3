/*
 * How every field that takes a list is typed. Commas, semicolons and line breaks all end an item.
 * An item that has one of those in it goes in double quotes, as in a spreadsheet's CSV.
 */

const ITEM = /[ \t]*"((?:[^"\n]|"")*)"[ \t]*(?=[,;\n]|$)|[^,;\n]+/g;

export function splitList(text: string): string[] {
  const items = [...text.matchAll(ITEM)].map(
    ([item, quoted]) => quoted?.replaceAll('""', '"') ?? item,
  );
  return items.map((item) => item.trim()).filter(Boolean);
}

/** For ids, types and numbers, which can't have a space in them, so that a space ends one too. */
export function splitWords(text: string): string[] {
  return splitList(text).flatMap((item) => item.split(/\s+/));
}

/** What `splitList` reads back as these items. */
export function listText(items: string[], separator: ", " | "\n"): string {
  const written = items.map((item) =>
    /[,;]|^"/.test(item) ? `"${item.replaceAll('"', '""')}"` : item,
  );
  return written.join(separator);
}
