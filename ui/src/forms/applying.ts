/** Which keys and values a form offers in a job. */
import type { Json, JsonTable, KeyPath } from "../api/types";
import { applied, put, tableAt } from "../job/tree";
import { holds } from "./conditions";
import type { Declaration } from "./declared";
import type { Choice, Key } from "./key";

/** Whether the key applies to the table at `path`, with the value that it has. */
export const applies = (key: Declaration, job: JsonTable, path: KeyPath): boolean =>
  key.needs?.every((condition) => holds(condition, job, path)) ?? true;

export const appliesWith = (value: Json, key: Declaration, job: JsonTable, path: KeyPath): boolean =>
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
