/** The pre-processing rules, as the page offers them. */
import type { JsonTable } from "../../api/types";
import { DECLARED, labelOf } from "../../forms/declared";
import { blankOf, type Key, keyOf } from "../../forms/key";

export const RULE_NAMES = Object.keys(DECLARED.rules);

export const ruleTitle = (rule: string): string => labelOf("Rule", "rule", rule);

export const ruleKeys = (rule: string): Key[] =>
  RULE_NAMES.includes(rule) ? (DECLARED.rules[rule] ?? []).map((name) => keyOf("Rule", name)) : [];

export const blankRule = (rule: string): JsonTable => ({ rule, ...blankOf(ruleKeys(rule)) });

/** What pointing at the text gives a rule. */
export type Pointing = "offset" | "column" | "text" | "range";

/** For each rule that can be set by pointing at the text: the key that is filled in, and with what. */
export const POINTED_KEYS: Record<string, [string, Pointing]> = {
  remove_first: ["count", "offset"],
  remove_between: ["from_offset", "range"],
  replace: ["old", "text"],
  insert: ["offset", "offset"],
  slice: ["length", "column"],
  remove_lines_starting_with: ["text", "text"],
  remove_lines_containing: ["text", "text"],
  pad_line_start: ["length", "column"],
  pad_line_end: ["length", "column"],
  truncate_line_end: ["length", "column"],
};
