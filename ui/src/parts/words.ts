import type { Problem } from "../api/types";

export const number = (value: number): string => value.toLocaleString("en");
export const count = (value: number, noun: string): string => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return power ? `${(bytes / 1000 ** power).toFixed(1)} ${"kMGT"[power - 1]}B` : count(bytes, "byte");
}

/** A problem's message without the file, line and field at its start, which the page shows beside it. */
export const reason = ({ message }: Problem): string =>
  message.replace(/^.*?\bline \d+(?:[^:"]|"(?:[^"\\]|\\.)*")*: /, "");

/** A name such as `short_line` as the start of a sentence. */
export const sentence = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

export const skipped = (file: string): string => `The job skips ${file}: its headers do not pass the filter.`;

export const NOTHING_DELIVERED = "A run that stops delivers nothing.";
