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

interface LineStretch {
  line: Line;
  columns: string[];
  from: number;
  to: number;
  /** Whether a column holds a stored number. */
  isStored: (column: number) => boolean;
}

/** Part of a line, each column one cell wide. Where its bytes are known, those that are no text are shown in hex. */
export function cells({ line, columns, from, to, isStored }: LineStretch): ComponentChildren[] {
  const parts: ComponentChildren[] = [];
  const bytes = line.hex?.replaceAll(" ", "");
  let plain = "";
  columns.slice(from, to).forEach((character, offset) => {
    const column = from + offset;
    const byte = bytes?.slice(2 * column, 2 * column + 2);
    const stored = byte && isStored(column);
    if (!stored && character >= " " && character <= "~") {
      plain += character;
      return;
    }
    const cell = (look: string, title: string, text: string) =>
      parts.push(
        plain,
        <span class={`cell ${look}`} title={title}>
          {text}
        </span>,
      );
    const bad = character === "\ufffd" ? line.bad.find(({ at }) => at === column)?.hex : undefined;
    const glyph = spelt(character);
    const code = `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
    if (byte && (stored || (glyph !== character && !NAMED[character]))) cell("byte", `Byte ${byte}`, byte);
    else if (bad) cell("bad", `Bad bytes: ${bad}`, "?");
    else if (!character) cell("further", `Byte ${byte}`, "");
    else if (glyph !== character) cell("unseen", NAMED[character]?.[1] ?? code, glyph);
    else cell(!WIDE.test(character) ? "" : columns[column + 1] === "" ? "spread" : "double", code, glyph);
    plain = "";
  });
  return [...parts, plain];
}
