/** A line's columns, which are its characters or their bytes. */
import type { Line } from "../api/types";

const known = new WeakMap<Line, string[]>();

/** What stands in each column: a character, or "" for each of its further bytes. */
export function columnsOf(line: Line): string[] {
  const columns = known.get(line) ?? split(line);
  known.set(line, columns);
  return columns;
}

function split({ text, hex }: Line): string[] {
  const characters = [...text];
  if (!hex || hex.length < 3 * characters.length) return characters;
  return hex.split(" ").flatMap((bytes, index) => [characters[index] ?? "", ...Array(bytes.length / 2 - 1).fill("")]);
}

/** The column, from 0, in which a character of the line starts. */
export const columnAt = (line: Line | undefined, character: number): number =>
  line?.hex ? line.hex.split(" ", character).join("").length / 2 : character;
