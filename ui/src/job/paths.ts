/** The paths of XML elements and JSON members. */
import type { JsonTable } from "../api/types";
import { asList, recordName } from "./tree";

export const under = (path: string, top: string) => path !== top && path.startsWith(top === "/" ? top : `${top}/`);
export const relative = (path: string, top: string) =>
  path === top ? "." : path.slice(top === "/" ? 1 : top.length + 1);

/** The path of each record type from the top of the file. */
export function topsOf(records: JsonTable[]): string[] {
  const topOf = (record: JsonTable, below: JsonTable[]): string => {
    const path = String(record.path ?? "");
    const parent = records.find((other) => recordName(other) === asList(record.parent)[0] && !below.includes(other));
    return parent && !path.startsWith("/") ? `${topOf(parent, [...below, record]).replace(/\/$/, "")}/${path}` : path;
  };
  return records.map((record) => topOf(record, []));
}
