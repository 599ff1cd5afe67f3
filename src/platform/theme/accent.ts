/* A platform may choose any colour, and its links must still be readable in both themes. */

type Rgb = number[];

/** This is a little above WCAG's 4.5, since text lies on the page as well as on a card. */
const CONTRAST = 5.2;

/** These are the backgrounds of cards in each theme. */
const CARDS = { light: "#ffffff", dark: "#191d24" };

function toRgb(hex: string): Rgb {
  return (hex.match(/\w\w/g) ?? []).map((pair) => Number.parseInt(pair, 16));
}

function luminance(color: Rgb): number {
  const [red = 0, green = 0, blue = 0] = color.map((value) =>
    value <= 10 ? value / 255 / 12.92 : ((value / 255 + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function contrast(text: Rgb, background: Rgb): number {
  const both = [luminance(text) + 0.05, luminance(background) + 0.05];
  return Math.max(...both) / Math.min(...both);
}

/** Darkens or lightens a colour, only as far as the theme needs. */
export function readableOn(theme: keyof typeof CARDS, hex: string): string {
  const extreme = theme === "light" ? 0 : 255;
  for (let share = 0; ; share += 0.02) {
    const mixed = toRgb(hex).map((value) => Math.round(value + (extreme - value) * share));
    if (contrast(mixed, toRgb(CARDS[theme])) >= CONTRAST)
      return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
  }
}

/** Returns the brand's styles, which must follow `THEME` in a style sheet. */
export function accentStyles(hex: string): string {
  return `:root { --brand: ${hex}; --accent: light-dark(${readableOn("light", hex)}, ${readableOn("dark", hex)}); }`;
}
