import type { Catalogue, JsonTable, RuleKey } from "../api/types";
import { choices, type Key } from "../forms/key";

/** What pointing at the text gives a rule. */
export type Pointing = "offset" | "column" | "text" | "range";

interface RuleWords {
  title: string;
  /** The keys that it starts with, chosen to change little. */
  blank?: JsonTable;
  /** The key that pointing fills in. */
  point?: [string, Pointing];
}

const RULES: Record<string, RuleWords> = {
  remove_first: { title: "Remove the first characters", blank: { count: 0 }, point: ["count", "offset"] },
  remove_last: { title: "Remove the last characters", blank: { count: 0 } },
  remove_between: {
    title: "Remove between two offsets",
    blank: { from_offset: 0, to_offset: 1 },
    point: ["from_offset", "range"],
  },
  replace: { title: "Replace text", point: ["old", "text"] },
  insert: { title: "Insert text", blank: { offset: 0 }, point: ["offset", "offset"] },
  slice: { title: "Slice into rows", point: ["length", "column"] },
  remove_lines_starting_with: { title: "Remove lines starting with", point: ["text", "text"] },
  remove_lines_containing: { title: "Remove lines containing", point: ["text", "text"] },
  remove_lines_matching: { title: "Remove lines matching a pattern" },
  pad_line_start: { title: "Pad lines at the start", point: ["length", "column"] },
  pad_line_end: { title: "Pad lines at the end", point: ["length", "column"] },
  truncate_line_start: { title: "Cut long lines at the start" },
  truncate_line_end: { title: "Cut long lines at the end", point: ["length", "column"] },
  expand_tabs: { title: "Expand tabs to spaces" },
  uppercase: { title: "Change to upper case" },
  remove_nul: { title: "Remove NUL characters" },
  line_endings: { title: "Rewrite line ends" },
  allow_only: { title: "Allow only some characters" },
};

const LABELS: Record<string, string> = {
  count: "Characters",
  old: "Find",
  new: "Replace with",
  char: "Pad with",
  chars: "Allowed characters",
  to: "Line end",
};

export const sentence = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
export const ruleWords = (name: string): RuleWords => RULES[name] ?? { title: sentence(name) };

export const ruleKeys = (keys: RuleKey[]): Key[] =>
  keys.map(({ name, type, required, choices: values }) => ({
    name,
    label: LABELS[name] ?? sentence(name),
    kind: type === "number" ? "number" : name === "pattern" ? "code" : "escaped",
    needed: required && type === "text",
    choices:
      type === "choice" ? choices(Object.fromEntries(values.map((value) => [value, value.toUpperCase()]))) : undefined,
  }));

export function blankRule({ name, keys }: Catalogue["rules"][number]): JsonTable {
  const needed = keys
    .filter((key) => key.required)
    .map((key) => [key.name, key.type === "number" ? 80 : (key.choices[0] ?? "")]);
  return { rule: name, ...Object.fromEntries(needed), ...ruleWords(name).blank };
}
