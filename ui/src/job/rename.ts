/** Renames a record type, a header, a field, a list or a parameter, together with all that refers to it. */
import type { Json, JsonTable, KeyPath, Operation } from "../api/types";
import { namesIn, spelledName, withListRenamed } from "./expressions";
import { pastOf, type Step } from "./history";
import { lookUp, ownerNamed } from "./names";
import { keepingSource } from "./source";
import { applied, asList, equal, put, recordName, tableAt, tablesAt, valueAt } from "./tree";

interface Rename {
  job: JsonTable;
  path: KeyPath;
  from: string;
  to: string;
}

/** A key that may refer to a name, and what the rename makes of each of its texts. */
interface Reference {
  path: KeyPath;
  renamed: (text: string) => string;
}

/** A job, and the names by which its references know the tables of one list. */
interface Origin {
  job: JsonTable;
  known: string[];
}

/** The last letter typed in a name, and how things stood before the first. */
let last: { operations: Operation[]; path: KeyPath; origin: Origin } | undefined;

const isClear = (names: string[], index: number): boolean =>
  !!names[index] && names.filter((name) => name === names[index]).length === 1;

const nameIn = (list: KeyPath) => (table: JsonTable) =>
  equal(list, ["record"]) ? recordName(table) : String(table.name ?? "");

function originOf(job: JsonTable, steps: Step[], list: KeyPath): Origin {
  const tables = tablesAt(job, list);
  const names = tables.map(nameIn(list));
  if (names.every((_, index) => isClear(names, index))) return { job, known: names };
  const lastRename = (index: number) =>
    [...pastOf(steps, [...list, index], tables[index]?.name)].find(({ touched }) => touched.includes("name"))?.change;
  return { job, known: names.map((name, index) => lastRename(index)?.knownAs ?? name) };
}

/**
 * While a name is typed it may pass for another one, and would take that one's references along. So each letter renames
 * from the job as it was before the first. References wait for as long as a name is empty or is another's too.
 */
export function renaming(
  job: JsonTable,
  steps: Step[],
  path: KeyPath,
  name: Json | undefined,
): { operations: Operation[]; knownAs?: string } {
  const [list, own] = [path.slice(0, -1), Number(path.at(-1))];
  const step = steps.at(-1);
  const goesOn = step && "operations" in step && step.operations === last?.operations && equal(path, last.path);
  const origin = goesOn && last ? last.origin : originOf(job, steps, list);
  const { known } = origin;
  const wished = tablesAt(job, list)
    .with(own, name === undefined ? {} : { name })
    .map(nameIn(list));
  const changed = [...known.keys()].filter((index) => known[index] !== wished[index] && isClear(known, index));
  const mustWait = changed.some((index) => !isClear(wished, index));
  const carried = mustWait ? origin.job : withNames(origin, list, wished, changed);

  // Setting again the name of a table that has waited says that its references have followed.
  const others = mustWait ? [] : changed.filter((index) => index !== own);
  const operations = [
    put([...path, "name"], name),
    ...others.map((index) => put([...list, index, "name"], valueAt(job, [...list, index, "name"]))),
    ...keepingSource(origin.job, path, wished[own] ?? ""),
  ];
  for (const { path: key } of references({ job, path, from: "", to: "" })) {
    if (!equal(valueAt(carried, key), valueAt(job, key))) operations.push(put(key, valueAt(carried, key)));
  }
  last = others.length ? undefined : { operations, path, origin };
  return { operations, knownAs: mustWait ? known[own] : undefined };
}

/** Renames the tables at `changed` all at once. They go by way of other names, since two may be swapped. */
function withNames({ job, known }: Origin, list: KeyPath, wished: string[], changed: number[]): JsonTable {
  const interim = (index: number) => `renamed_${index}_x`;
  let now = changed.map((index) => put([...list, index, "name"], known[index])).reduce(applied, job);
  for (const index of changed)
    now = renamed({ job: now, path: [...list, index], from: known[index] ?? "", to: interim(index) });
  for (const index of changed)
    now = renamed({ job: now, path: [...list, index], from: interim(index), to: wished[index] ?? "" });
  return now;
}

const renamed = (rename: Rename): JsonTable =>
  [put([...rename.path, "name"], rename.to), ...following(rename)].reduce(applied, rename.job);

export function renamingParameter(job: JsonTable, from: string, to: string): Operation[] {
  const path = ["params", from];
  return [put(["params", to], valueAt(job, path)), put(path, undefined), ...following({ job, path, from, to })];
}

/** The keys that refer to the field at `path`, and the items that do of those that are lists. */
export function usesOf(job: JsonTable, path: KeyPath): KeyPath[] {
  const from = String(tableAt(job, path).name ?? "");
  return [...references({ job, path, from, to: `${from}_x` })].flatMap(({ path: key, renamed }) => {
    const written = valueAt(job, key);
    const uses = (value: Json | undefined) => typeof value === "string" && renamed(value) !== value;
    if (!Array.isArray(written)) return uses(written) ? [key] : [];
    return written.flatMap((item, index) => (uses(item) ? [[...key, index]] : []));
  });
}

/** What carries a new name into the keys that refer to it. */
function following(rename: Rename): Operation[] {
  const operations: Operation[] = [];
  for (const reference of references(rename)) {
    const written = valueAt(rename.job, reference.path);
    const each = (value: Json) => (typeof value === "string" ? reference.renamed(value) : value);
    const now = written && (Array.isArray(written) ? written.map(each) : each(written));
    if (!equal(now, written)) operations.push(put(reference.path, now));
  }
  return operations;
}

function* references(rename: Rename): Generator<Reference> {
  const { job, path, from, to } = rename;
  const expression = (key: KeyPath, holders: KeyPath[]) => ({
    path: key,
    renamed: (text: string) => inExpression(rename, holders, text),
  });
  const records = tablesAt(job, ["record"]).map((_, index): KeyPath => ["record", index]);
  const headers = tablesAt(job, ["header"]).map((_, index): KeyPath => ["header", index]);
  const isOwner = path.length === 2;
  const recordNames = (key: KeyPath) => ({
    path: key,
    renamed: (text: string) => (isOwner && path[0] === "record" && text === from ? to : text),
  });

  function* inFields(holder: KeyPath): Generator<Reference> {
    for (const index of tablesAt(job, [...holder, "fields"]).keys()) {
      const field = [...holder, "fields", index];
      for (const key of ["value", "only_if", "write"]) yield expression([...field, key], [holder]);
      yield { path: [...field, "repeat_from"], renamed: (text) => inName(rename, [holder], text) };
      yield { path: [...field, "lookup"], renamed: (text) => (path[0] === "lookup" && text === from ? to : text) };
      yield* inFields(field);
    }
  }
  for (const holder of [...records, ...headers]) yield* inFields(holder);
  for (const record of records) {
    yield recordNames([...record, "parent"]);
    yield expression([...record, "filter"], [record]);
    const write = [...record, "write"];
    for (const rules of [record, [...record, "strict"]]) {
      const checks = [...rules, "checks"];
      yield {
        path: [...rules, "unique"],
        renamed: (text) => (lookUp(job, record, text) ? inName(rename, [record], text) : inStated(rename, text)),
      };
      for (const index of tablesAt(job, checks).keys()) yield expression([...checks, index, "test"], [record]);
    }
    yield expression([...write, "length"], [record]);
    yield { path: [...write, "balances"], renamed: (text) => inStated(rename, text) };
    const balanced = ownerNamed(job, String(valueAt(job, [...write, "balances"]) ?? "").split(".")[0] ?? "");
    yield { path: [...write, "by"], renamed: (text) => inName(rename, balanced ? [balanced] : [], text) };
  }
  for (const [index, total] of tablesAt(job, ["total"]).entries()) {
    const added = records.filter((record) => asList(total.of).includes(recordName(tableAt(job, record))));
    yield recordNames(["total", index, "of"]);
    yield { path: ["total", index, "stated"], renamed: (text) => inStated(rename, text) };
    for (const key of ["sum", "where"]) yield expression(["total", index, key], added);
  }
  yield expression(["input", "filter"], []);
  yield recordNames(["output", "record"]);
  if (typeof valueAt(job, ["cleanse", "document"]) === "string") yield recordNames(["cleanse", "document"]);
  const keyed = (name: string) => records.filter((record) => lookUp(job, record, name));
  for (const key of [
    ["cleanse", "document", "key"],
    ["output", "key"],
    ["output", "partition_by"],
  ]) {
    yield { path: key, renamed: (text) => inName(rename, keyed(text), text) };
  }
}

/** A name that is looked up in several holders is changed only if it means the renamed field in all of them. */
function inName({ job, path, from, to }: Rename, holders: KeyPath[], name: string): string {
  const parts = holders.map((holder) => lookUp(job, holder, name)?.find((part) => equal(part.path, path)));
  const [part] = parts;
  return part && parts.every(Boolean) ? name.slice(0, part.from) + to + name.slice(part.from + from.length) : name;
}

function inQualified(rename: Rename, qualifier: string, name: string): [string, string] {
  if (qualifier === "params") return [qualifier, equal(rename.path, ["params", name]) ? rename.to : name];
  const owner = ownerNamed(rename.job, qualifier);
  return [equal(owner, rename.path) ? rename.to : qualifier, inName(rename, owner ? [owner] : [], name)];
}

function inStated(rename: Rename, text: string): string {
  const [, open, qualifier, period, name, close] = /^("?)(.*?)("?\."?)(.*?)("?)$/s.exec(text) ?? [];
  if (qualifier === undefined || name === undefined) return text;
  return `${open}${inQualified(rename, qualifier, name).join(period)}${close}`;
}

function inExpression(rename: Rename, holders: KeyPath[], expression: string): string {
  if (rename.path[0] === "lookup") return withListRenamed(expression, rename.from, rename.to);
  let text = expression;
  for (const { qualifier, word } of namesIn(expression).toReversed()) {
    const [owner, name] = qualifier
      ? inQualified(rename, qualifier.text, word.text)
      : ["", inName(rename, holders, word.text)];
    for (const [old, now] of [[word, name] as const, [qualifier, owner] as const]) {
      if (!old || old.text === now) continue;
      const hasQuotesByChoice = old.isQuoted && spelledName(old.text) === old.text;
      text = text.slice(0, old.from) + spelledName(now, hasQuotesByChoice) + text.slice(old.to);
    }
  }
  return text;
}
