/** Takes a field that is removed out of the `unique` keys and the checks that use it. */
import type { JsonTable, KeyPath, Operation } from "../api/types";
import { usesOf } from "./rename";
import { applied, asList, put, valueAt } from "./tree";

/** Such a name only says among which records a key is unique. */
const PLACE = /(^|\.)_(file|line|index)$/;

export function withoutUses(job: JsonTable, field: KeyPath): { operations: Operation[]; notes: string[] } {
  const operations: Operation[] = [];
  const notes: string[] = [];
  // The last goes first, so that the others keep their indexes.
  for (const use of usesOf(job, field).toReversed()) {
    if (use.at(-3) === "checks") {
      operations.push(put(use.slice(0, -1), undefined));
      notes.unshift(`The check \`${valueAt(job, use)}\` used it, and is removed too.`);
    } else if (use.includes("unique")) {
      const key = use.slice(0, use.indexOf("unique") + 1);
      const rest = asList(valueAt([...operations, put(use, undefined)].reduce(applied, job), key));
      const isLeft = rest.some((name) => !PLACE.test(String(name)));
      operations.push(put(isLeft ? use : key, undefined));
      notes.unshift(
        isLeft
          ? `It was part of a \`unique\` key. Records are now duplicates if they share ${rest.join(", ")}.`
          : "It was a `unique` key, so that is removed too.",
      );
    }
  }
  return { operations, notes };
}
