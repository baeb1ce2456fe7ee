/** Tests the conditions under which a key applies. It is the twin of the engine's check.rs. */
import type { Json, JsonTable, KeyPath } from "../api/types";
import { asList, formatOf, tableAt, typeOf } from "../job/tree";
import { type Condition, DECLARED, hasFeature } from "./declared";

const isSet = (value: Json | undefined): boolean => value !== false && asList(value).length > 0;

/** The format that the job asks for, by name or by its destination, if it does. */
function outputFormatOf(job: JsonTable): string | undefined {
  const { format, layout, to = "" } = tableAt(job, ["output"]);
  if (format !== undefined) return String(format);
  if (layout !== undefined) return "fixed";
  const destination = String(to).toLowerCase();
  if (/^postgres(ql)?:\/\//.test(destination)) return "postgres";
  const bare = destination.replace(/(\.(gz|zst|bz2|xz))?(\.(pgp|gpg|asc))*$/, "");
  const extension = /\.([^./\\]+)$/.exec(bare)?.[1] ?? "";
  return Object.hasOwn(DECLARED.extensions, extension) ? DECLARED.extensions[extension] : undefined;
}

/** Whether a condition holds for the table at `path`. */
export function holds(condition: Condition, job: JsonTable, path: KeyPath): boolean {
  const inner = (other: Condition) => holds(other, job, path);
  if ("input" in condition) return hasFeature(formatOf(job), condition.input);
  if ("output" in condition) {
    const format = outputFormatOf(job);
    return format === undefined || condition.output.includes(format);
  }
  if ("type" in condition) return condition.type.includes(typeOf(tableAt(job, path)));
  if ("has" in condition) return isSet(tableAt(job, path)[condition.has]);
  if ("is" in condition) {
    const [key, words] = condition.is;
    return words.includes(String(tableAt(job, path)[key]));
  }
  if ("in" in condition) {
    const [otherPath, other] = condition.in;
    return holds(other, job, otherPath);
  }
  if ("under" in condition) return path.includes(condition.under);
  if ("inGroup" in condition) return path.filter((key) => key === "fields").length > 1;
  if ("not" in condition) return !inner(condition.not);
  if ("any" in condition) return condition.any.some(inner);
  if ("all" in condition) return condition.all.every(inner);
  const [premise, conclusion] = condition.if;
  return !inner(premise) || inner(conclusion);
}
