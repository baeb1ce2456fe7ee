/** The keys of a record type, with the choices that depend on the job. */
import type { JsonTable } from "../../api/types";
import { applies } from "../../forms/applying";
import { adjusted, type Choice, type Key, keyOf, keysOf, leading, unsetChoice } from "../../forms/key";
import { recordName, tablesAt, valueAt } from "../../job/tree";

/** The `when` that a record type starts with, in a format that tells record types apart by a code. */
export function blankWhen(job: JsonTable): JsonTable | undefined {
  const position = keysOf("When", "position").find((key) => applies(key, job, ["record", 0, "when"]));
  return position && { [position.name]: 1 };
}

function whenChoices(job: JsonTable): Choice[] {
  const withCode = { value: blankWhen(job), label: "Those with a code", detail: keysOf("When") };
  return [unsetChoice(keyOf("Record", "when")), ...(withCode.value ? [withCode] : [])];
}

function parentChoices(job: JsonTable, index: number): Choice[] {
  const others = tablesAt(job, ["record"]).toSpliced(index, 1).map(recordName);
  return [unsetChoice(keyOf("Record", "parent")), ...others.map((name) => ({ value: name, label: name }))];
}

/** A `when` of several tests is a list of its own. */
export function recordKeys(job: JsonTable, index: number): Key[] {
  const hasSeveralTests = Array.isArray(valueAt(job, ["record", index, "when"]));
  const keys = keysOf("Record").filter(({ name }) => name !== "when" || !hasSeveralTests);
  return adjusted(leading(keys, "name", "parent", "path", "segment", "when"), {
    when: { choices: whenChoices(job) },
    parent: { choices: parentChoices(job, index) },
  });
}
