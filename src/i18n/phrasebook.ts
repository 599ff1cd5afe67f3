/**
 * Wordings by the English message that each replaces. In a message, `{name}` stands for any text.
 * A wording repeats that text with `{name}`, or with `{*name}` looks it up in turn.
 */
export type Phrases = Record<string, string>;

/** The wording of a message, or undefined if there is none. */
export type Phrasebook = (message: string) => string | undefined;

export const PLACEHOLDER = /\{(\w+)\}/g;

function patternOf(message: string): RegExp {
  const escaped = message.replace(/[\\^$.*+?()[\]|]|\{\}/g, (sign) => `\\${sign}`);
  return new RegExp(`^${escaped.replace(PLACEHOLDER, "(?<$1>.*?)")}$`, "s");
}

const fixedLength = (message: string): number => message.replace(PLACEHOLDER, "").length;

/** Of the messages that fit, the one with the most fixed text wins, so a special case can be listed. */
export function phrasebook(phrases: Phrases): Phrasebook {
  const entries = Object.entries(phrases)
    .sort(([one], [other]) => fixedLength(other) - fixedLength(one))
    .map(([message, wording]) => ({ pattern: patternOf(message), wording }));

  return function lookUp(message: string): string | undefined {
    const entry = entries.find(({ pattern }) => pattern.test(message));
    if (!entry) return undefined;
    const values = entry.pattern.exec(message)?.groups ?? {};
    let isWhole = true;
    const wording = entry.wording.replace(/\{(\*?)(\w+)\}/g, (_, star, name) => {
      const value = star ? lookUp(values[name] ?? "") : values[name];
      if (value === undefined) isWhole = false;
      return value ?? "";
    });
    return isWhole ? wording : undefined;
  };
}
