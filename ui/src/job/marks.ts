/** How a field's restrictions end: in a reject, in a repair, or some in each. */
import type { JsonTable } from "../api/types";
import { typeOf, valueAt } from "./tree";

export const MARKS = {
  free: "No restrictions",
  rejects: "Rejects",
  partly: "Partly repaired",
  fully: "Fully repaired",
} as const;
export type Mark = keyof typeof MARKS;

const isTyped = (field: JsonTable): boolean => typeOf(field) !== "string";
const isTemporal = (field: JsonTable): boolean => ["date", "time", "datetime"].includes(String(field.type));
const isLimited = (field: JsonTable): boolean =>
  ["one_of", "pattern", "min", "max", "checksum", "lookup"].some((key) => key in field);

export function markOf(field: JsonTable, job: JsonTable): Mark {
  const action = valueAt(job, ["errors", isTemporal(field) ? "invalid_date" : "unparsable_field", "action"]);
  const forgiven = (action === "null" || action === "read_possible") && field.required !== true;
  const repaired = [
    [field.required === true || "if_empty" in field, "if_empty" in field],
    ["min_length" in field, "if_short" in field],
    ["max_length" in field, "if_long" in field],
    [isTyped(field), "if_invalid" in field || forgiven],
    [isLimited(field), "if_not_allowed" in field],
  ].flatMap(([restricted, repair]) => (restricted ? [repair] : []));
  if (!repaired.length) return "free";
  if (repaired.every(Boolean)) return "fully";
  return repaired.some(Boolean) ? "partly" : "rejects";
}
