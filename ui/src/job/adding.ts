/** Adds fields and record types. Parents are kept in step as record types come and go. */
import type { Found, Json, JsonTable, KeyPath, Operation } from "../api/types";
import { joined, relative, topsOf, under } from "./paths";
import { missingMessage, parentsOf, type Segments } from "./segments";
import { append, asList, equal, freeName, put, recordName, tablesAt } from "./tree";

export function withFreeNames(fields: JsonTable[]): JsonTable[] {
  const named: JsonTable[] = [];
  for (const field of fields) named.push({ ...field, name: freeName(String(field.name), named) });
  return named;
}

/** Adds fields to a record type or a group, under names that are free. */
export function addFields(job: JsonTable, holder: KeyPath, added: JsonTable[]): Operation[] {
  const list = [...holder, "fields"];
  const old = tablesAt(job, list);
  return withFreeNames([...old, ...added])
    .map((value, index): Operation => ({ op: "insert", path: [...list, index], value }))
    .slice(old.length);
}

export function addRecord(job: JsonTable, record: JsonTable, found?: Found | null): Operation[] {
  const records = tablesAt(job, ["record"]);
  const taken = records.map((other) => ({ name: recordName(other) }));
  const added: JsonTable = { ...record, name: freeName(recordName(record), taken) };
  if (found?.kind === "segments") return addSegment(records, added, found);
  return [append(job, ["record"], namedFirst(added)), ...("path" in added ? adoptions(records, added) : [])];
}

const namedFirst = ({ name = "", ...keys }: JsonTable): JsonTable => ({ name, ...keys });

/** A new element becomes the parent of the record types that lie right inside it. */
function adoptions(records: JsonTable[], added: JsonTable): Operation[] {
  const tops = topsOf([...records, added]);
  const top = tops.pop() ?? "";
  return tops.flatMap((inner, index) => {
    const isChild = under(inner, top) && !tops.some((other) => under(inner, other) && under(other, top));
    return isChild ? placing(index, added.name, relative(inner, top)) : [];
  });
}

const placing = (record: number, parent: Json | undefined, path: string): Operation[] => [
  put(["record", record, "parent"], parent),
  put(["record", record, "path"], path),
];

/** The `old` types get the parents that they now need, unless the user has chosen theirs. */
function addSegment(old: JsonTable[], added: JsonTable, found: Segments): Operation[] {
  const message = missingMessage(found, [...old, added]);
  const envelope: JsonTable[] = message
    ? [
        {
          name: freeName("message", [...old, added]),
          segment: message,
          fields: [{ name: "number", element: message === "ST" ? 2 : 1 }],
        },
      ]
    : [];
  const records = [...old, added, ...envelope];
  const [before, after] = [parentsOf(found, old), parentsOf(found, records)];
  return records.flatMap((record, index): Operation[] => {
    const parent = after[index];
    const value = namedFirst({ ...(parent && { parent }), ...record });
    if (index >= old.length) return [{ op: "insert", path: ["record", index], value }];
    const follows = !("when" in record) && equal(record.parent, before[index]) && !equal(record.parent, parent);
    return follows ? [put(["record", index, "parent"], parent)] : [];
  });
}

/** The children of an element or a segment go to the record type above it. */
export function removeRecord(job: JsonTable, index: number, found?: Found | null): Operation[] {
  const records = tablesAt(job, ["record"]);
  const removed = records[index] ?? {};
  if (records.length < 2) return [{ op: "remove", path: ["record"] }];
  const parentsAfter = found?.kind === "segments" ? parentsOf(found, records.with(index, {})) : undefined;
  const handedOn = records.flatMap((child, other) => {
    if (!asList(child.parent).includes(recordName(removed))) return [];
    if (parentsAfter) return [put(["record", other, "parent"], parentsAfter[other])];
    const path = joined(String(removed.path), String(child.path));
    return "path" in removed ? placing(other, removed.parent, path) : [];
  });
  return [...handedOn, { op: "remove", path: ["record", index] }];
}
