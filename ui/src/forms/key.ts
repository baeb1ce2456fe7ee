/** A job key as a form shows it. Forms are lists of these. */
import type { Json, JsonTable, KeyPath, Operation } from "../api/types";
import { put, tableAt } from "../job/tree";
import type { Spelling } from "./spellings";

export interface Choice {
  /** Undefined leaves the key out. */
  value: Json | undefined;
  label: string;
  /** For a table: the keys inside it that the user fills in. */
  detail?: Key[];
}

export interface Key {
  name: string;
  label: string;
  /** Text, unless it says otherwise or there are `choices`. */
  kind?: Spelling | "flag";
  choices?: Choice[];
  /** What the key means when it is left out: a flag's state, or a text's placeholder. */
  unset?: string | boolean;
  /** Written as "" when empty, not left out. */
  needed?: boolean;
  hint?: string;
  suggestions?: string[];
  /** Takes a whole row of the form. */
  wide?: boolean;
  /** Whether it applies. A key that a change makes inapplicable is removed with that change. */
  when?: (table: JsonTable, job: JsonTable) => boolean;
  /** Written when a change makes the key applicable. */
  seed?: Json;
  /** Keys that it replaces. */
  replaces?: string[];
}

/** Choices from labels by value. The empty value leaves the key out. */
export const choices = (labels: Record<string, string>): Choice[] =>
  Object.entries(labels).map(([value, label]) => ({ value: value || undefined, label }));

export const applies = (key: Key, table: JsonTable, job: JsonTable): boolean => key.when?.(table, job) ?? true;

/** The operations that set one of a table's keys and keep the others in step. */
export function change(job: JsonTable, path: KeyPath, family: Key[], key: Key, value: Json | undefined): Operation[] {
  const before = tableAt(job, path);
  const { [key.name]: _, ...after } = before;
  if (value !== undefined) after[key.name] = value;
  const operations = [put([...path, key.name], value)];
  for (const other of family.filter(({ name }) => name !== key.name)) {
    const [was, is] = [applies(other, before, job), applies(other, after, job)];
    const replaced = value !== undefined && key.replaces?.includes(other.name);
    if (other.name in after && (replaced || (was && !is))) {
      operations.push(put([...path, other.name], undefined));
      delete after[other.name];
    } else if (!was && is && other.seed !== undefined && !(other.name in after)) {
      operations.push(put([...path, other.name], other.seed));
    }
  }
  return operations;
}
