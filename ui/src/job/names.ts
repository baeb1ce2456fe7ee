/** Finds the field that a name stands for. It is the twin of the engine's plan/names.rs. */
import type { JsonTable, KeyPath } from "../api/types";
import { asList, recordName, tableAt, tablesAt } from "./tree";

/** Where in a name, such as `day_1_rain`, the name of one field or group stands. */
export interface NamePart {
  path: KeyPath;
  from: number;
}

/** The parts of `name`, from the offset `from` on, if it names a field under `holder`. */
function partsUnder(job: JsonTable, holder: KeyPath, name: string, from = 0): NamePart[] | undefined {
  for (const [index, field] of tablesAt(job, [...holder, "fields"]).entries()) {
    const path = [...holder, "fields", index];
    const own = String(field.name ?? "");
    const inRows = field.rows === true || !own ? partsUnder(job, path, name, from) : undefined;
    if (inRows) return inRows;
    if (!own || !name.startsWith(own, from)) continue;
    const number = "repeat" in field && field.rows !== true ? /^_\d+/.exec(name.slice(from + own.length))?.[0] : "";
    if (number === undefined) continue;
    const end = from + own.length + number.length;
    const isWhole = end === name.length && (!("fields" in field) || field.rows === true);
    const inner = isWhole ? [] : name[end] === "_" ? partsUnder(job, path, name, end + 1) : undefined;
    if (inner) return [{ path, from }, ...inner];
  }
  return undefined;
}

/** What a bare name means inside `holder`, which is a record, a header or a group. */
export function lookUp(job: JsonTable, holder: KeyPath, name: string): NamePart[] | undefined {
  const own = partsUnder(job, holder, name);
  if (own) return own;
  const table = tableAt(job, holder);
  if (holder.length > 2) {
    return table.name === name && "repeat" in table
      ? [{ path: holder, from: 0 }]
      : lookUp(job, holder.slice(0, -2), name);
  }
  const isMergedInto = (child: JsonTable) => child.merge === true && asList(child.parent).includes(recordName(table));
  const records = holder[0] === "record" ? tablesAt(job, ["record"]) : [];
  return records
    .map((child, index) => (isMergedInto(child) ? partsUnder(job, ["record", index], name) : undefined))
    .find(Boolean);
}

/** The record type or else the header that has this name. */
export function ownerNamed(job: JsonTable, name: string): KeyPath | undefined {
  const record = tablesAt(job, ["record"]).findIndex((table) => recordName(table) === name);
  const header = tablesAt(job, ["header"]).findIndex((table) => table.name === name);
  return record >= 0 ? ["record", record] : header >= 0 ? ["header", header] : undefined;
}
