/** Which keys and values a form offers in a job, and what a change of one key does to the others. */
import type { Json, JsonTable, KeyPath, Operation } from "../api/types";
import { applied, put, tableAt } from "../job/tree";
import { holds } from "./conditions";
import { DECLARED, type Declaration } from "./declared";
import type { Choice, Key } from "./key";

/** Whether the key applies to the table at `path`, with the value that it has. */
export const applies = (key: Declaration, job: JsonTable, path: KeyPath): boolean =>
  key.needs?.every((condition) => holds(condition, job, path)) ?? true;

const appliesWith = (value: Json, key: Key, job: JsonTable, path: KeyPath): boolean =>
  applies(key, applied(job, put([...path, key.name], value)), path);

export const offeredChoices = (key: Key, job: JsonTable, path: KeyPath): Choice[] | undefined =>
  key.choices?.filter(({ value }) => value === undefined || appliesWith(value, key, job, path));

/** Whether the user has anything to choose. A tick must be free to go both ways. */
export function isOffered(key: Key, job: JsonTable, path: KeyPath): boolean {
  const choices = offeredChoices(key, job, path);
  if (choices) return choices.some(({ value }) => value !== undefined);
  if (key.kind === "flag") return [true, false].every((value) => appliesWith(value, key, job, path));
  return applies(key, job, path);
}

/** A form also shows a key that the job has where it does not apply, so that it can be removed. */
export const isShown = (key: Key, job: JsonTable, path: KeyPath): boolean =>
  key.name in tableAt(job, path) || isOffered(key, job, path);

/** The operations that set one of a table's keys, remove those that then cease to apply, and seed those that begin to. */
export function change(before: JsonTable, path: KeyPath, key: Key, value: Json | undefined): Operation[] {
  const operations: Operation[] = [];
  let after = before;
  const set = (name: string, to: Json | undefined) => {
    const operation = put([...path, name], to);
    operations.push(operation);
    after = applied(after, operation);
  };
  set(key.name, value);
  // A box is often emptied on the way to another number, which must not cost a field its position.
  if (value === undefined && key.section === "position") return operations;
  for (const other of DECLARED.tables[key.owner].filter(({ name }) => name !== key.name)) {
    const didApply = applies(other, before, path);
    const doesApply = applies(other, after, path);
    const isReplaced = value !== undefined && key.replaces?.includes(other.name);
    if (other.name in tableAt(after, path)) {
      if (isReplaced || (didApply && !doesApply)) set(other.name, undefined);
    } else if (!didApply && doesApply && other.seed !== undefined) {
      set(other.name, other.seed);
    }
  }
  return operations;
}
