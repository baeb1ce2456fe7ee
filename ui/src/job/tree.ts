/** Reading the job as written, which may hold anything anywhere. */
import type { Json, JsonTable, KeyPath, Operation } from "../api/types";
import { declaration, hasFeature } from "../forms/declared";

export const isTable = (value: Json | undefined): value is JsonTable =>
  typeof value === "object" && !Array.isArray(value);

export const valueAt = (root: Json | undefined, path: KeyPath): Json | undefined =>
  path.reduce((value, step) => (typeof value === "object" ? (value as JsonTable)[step] : undefined), root);

const asTable = (value: Json | undefined): JsonTable => (isTable(value) ? value : {});

/** Many keys take one value or a list. */
export const asList = (value: Json | undefined): Json[] => (value === undefined ? [] : [value].flat());

export const tableAt = (root: Json, path: KeyPath): JsonTable => asTable(valueAt(root, path));
export const tablesAt = (root: Json, path: KeyPath): JsonTable[] => asList(valueAt(root, path)).map(asTable);

export const equal = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
export const startsWith = (path: KeyPath, start: KeyPath): boolean => start.every((step, i) => path[i] === step);

const USUAL_FORMAT = declaration("Input", "format").default;
const USUAL_TYPE = declaration("Field", "type").default;
const USUAL_RECORD_NAME = declaration("Record", "name").default;

export const formatOf = (job: JsonTable): string => String(valueAt(job, ["input", "format"]) ?? USUAL_FORMAT);
export const hasHeadings = (job: JsonTable): boolean =>
  hasFeature(formatOf(job), "columns") && valueAt(job, ["input", "header"]) !== false;
export const hasLines = (job: JsonTable): boolean => hasFeature(formatOf(job), "lines");
export const typeOf = (field: JsonTable): string => String(field.type ?? USUAL_TYPE);
export const recordName = (record: JsonTable): string => String(record.name ?? USUAL_RECORD_NAME);
/** The first of the record types that `record` names as its `parent`. */
export const parentAmong = (records: JsonTable[], record: JsonTable): JsonTable | undefined =>
  records.find((other) => recordName(other) === asList(record.parent)[0]);
export const fieldName = (field: JsonTable): string => String(field.name || "(no name)");

/** `wish`, or the first of `wish_2`, `wish_3`… that none of `tables` is named. */
export function freeName(wish: string, tables: JsonTable[]): string {
  const taken = new Set(tables.map((table) => table.name));
  const [, stem = wish, number = "1"] = /^(.*)_(\d+)$/.exec(wish) ?? [];
  let name = wish;
  for (let next = Number(number) + 1; taken.has(name); next++) name = `${stem}_${next}`;
  return name;
}

export const put = (path: KeyPath, value: Json | undefined): Operation =>
  value === undefined ? { op: "remove", path } : { op: "set", path, value };

export const append = (job: JsonTable, list: KeyPath, value: Json): Operation => ({
  op: "insert",
  path: [...list, tablesAt(job, list).length],
  value,
});

/** What the server will make of an operation, to show until it answers. */
export function applied(job: JsonTable, operation: Operation): JsonTable {
  const visit = (node: Json | undefined, [step, ...rest]: KeyPath): Json | undefined => {
    if (step === undefined) return "value" in operation ? operation.value : undefined;
    if (node === undefined && operation.op === "remove") return undefined;
    if (typeof step === "string") {
      const table = { ...asTable(node) };
      const value = visit(table[step], rest);
      if (value === undefined) delete table[step];
      else table[step] = value;
      return table;
    }
    const list = asList(node);
    if (!rest.length && operation.op === "move") list.splice(operation.to, 0, ...list.splice(step, 1));
    else {
      const value = visit(list[step], rest);
      list.splice(step, !rest.length && operation.op === "insert" ? 0 : 1, ...(value === undefined ? [] : [value]));
    }
    return list;
  };
  return asTable(visit(job, operation.path));
}
