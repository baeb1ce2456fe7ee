/** A field with no `column` or `path` finds its cell by its name. Once renamed, it must go on reading that cell. */
import type { Json, JsonTable, KeyPath, Operation } from "../api/types";
import { hasFeature } from "../forms/declared";
import { formatOf, hasHeadings, put, tableAt, tablesAt } from "./tree";

/** The names of fields that have just been added. They say nothing about the file. */
export const NEW_NAMES = { field: "new_field", group: "new_group" };

const isNew = (name: unknown): boolean => Object.values(NEW_NAMES).includes(String(name).replace(/_\d+$/, ""));

/** What must be set when the table at `path` is given `name`. */
export function keepingSource(job: JsonTable, path: KeyPath, name: string): Operation[] {
  const field = tableAt(job, path);
  if (path[0] !== "record" || !path.includes("fields") || "value" in field || isNew(field.name)) return [];
  if (hasFeature(formatOf(job), "paths")) return stating(path, "path", field.path ?? field.name, name);
  if (!hasHeadings(job)) return [];
  return "fields" in field ? keepingHeadingsUnder(job, path) : stating(path, "column", headingOf(job, path), name);
}

/** The key is left out again once the name says the same. */
function stating(path: KeyPath, key: string, source: Json | undefined, name: string): Operation[] {
  if (!source) return [];
  return [source === name ? { op: "remove", path: [...path, key], default: source } : put([...path, key], source)];
}

function groupsAround(job: JsonTable, path: KeyPath): JsonTable[] {
  const holder = path.slice(0, -2);
  return holder.includes("fields") ? [...groupsAround(job, holder), tableAt(job, holder)] : [];
}

const isInRepeat = (job: JsonTable, path: KeyPath) => groupsAround(job, path).some((group) => "repeat" in group);

/** A stated heading stands alone. Only in a repeated group do the names of the groups still go before it. */
export function headingOf(job: JsonTable, path: KeyPath): Json {
  const field = tableAt(job, path);
  const named = isInRepeat(job, path) ? [field] : [...groupsAround(job, path), field];
  return field.column ?? named.flatMap(({ name }) => name ?? []).join("_");
}

function keepingHeadingsUnder(job: JsonTable, group: KeyPath): Operation[] {
  return tablesAt(job, [...group, "fields"]).flatMap((field, index) => {
    const path = [...group, "fields", index];
    if ("value" in field || isNew(field.name) || isInRepeat(job, path)) return [];
    return "fields" in field ? keepingHeadingsUnder(job, path) : [put([...path, "column"], headingOf(job, path))];
  });
}
