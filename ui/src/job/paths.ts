/** The paths of XML elements and JSON members. */
import type { JsonTable } from "../api/types";
import { parentAmong } from "./tree";

export const under = (path: string, top: string) => path !== top && path.startsWith(top === "/" ? top : `${top}/`);
export const relative = (path: string, top: string) =>
  path === top ? "." : path.slice(top === "/" ? 1 : top.length + 1);
export const joined = (top: string, path: string) => `${top.replace(/\/$/, "")}/${path}`;

/** The path of each record type from the top of the file. */
export function topsOf(records: JsonTable[]): string[] {
  const topOf = (record: JsonTable, below: JsonTable[]): string => {
    const path = String(record.path ?? "");
    const parent = parentAmong(
      records.filter((other) => !below.includes(other)),
      record,
    );
    return parent && !path.startsWith("/") ? joined(topOf(parent, [...below, record]), path) : path;
  };
  return records.map((record) => topOf(record, []));
}
