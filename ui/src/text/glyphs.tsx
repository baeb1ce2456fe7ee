/** Characters that would be invisible, or would move the columns. */
import type { ComponentChildren } from "preact";
import type { Line } from "../api/types";

const NAMED: Record<string, [glyph: string, name: string]> = {
  "\t": ["→", "Tab"],
  "\0": ["∅", "NUL"],
  "\n": ["↓", "LF"],
  "\r": ["←", "CR"],
};
const UNSEEN = /[\p{C}\p{Zl}\p{Zp}\u00a0]/gu;
const WIDE = /[\u1100-\u115f\u2e80-\ud7a3\uf900-\ufaff\uff00-\uff60\u{1f300}-\u{3ffff}]/u;

/** A text with something visible for each unseen character. */
export const spelt = (text: string): string => text.replace(UNSEEN, (character) => NAMED[character]?.[0] ?? "·");

export const endName = (end: string): string =>
  [...end].map((character) => NAMED[character]?.[1] ?? spelt(character)).join("");

/** Part of a line, each character one cell wide. */
export function cells(characters: string[], from: number, to: number, bad: Line["bad"]): ComponentChildren[] {
  const parts: ComponentChildren[] = [];
  let plain = "";
  characters.slice(from, to).forEach((character, place) => {
    if (character >= " " && character <= "~") {
      plain += character;
      return;
    }
    const hex = character === "\ufffd" ? bad.find(({ at }) => at === from + place)?.hex : undefined;
    const glyph = spelt(character);
    const code = `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
    const look = hex ? "bad" : glyph !== character ? "unseen" : WIDE.test(character) ? "double" : "";
    parts.push(
      plain,
      <span class={`cell ${look}`} title={hex ? `Bad bytes: ${hex}` : (NAMED[character]?.[1] ?? code)}>
        {hex ? "?" : glyph}
      </span>,
    );
    plain = "";
  });
  return [...parts, plain];
}
