/** Renames a record type, a header or a field, together with all that refers to it. */
import type { Json, JsonTable, KeyPath, Operation } from "../api/types";
import { hasFeature } from "../forms/declared";
import { namesIn, spelledName } from "./expressions";
import type { Step } from "./history";
import { lookUp, ownerNamed } from "./names";
import { asList, equal, formatOf, put, recordName, tableAt, tablesAt, valueAt } from "./tree";

/** The names that the page gives to new fields. They say nothing about the file. */
const PLACEHOLDER = /^(field|group)(_\d+)?$/;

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

/** The last letter typed in a name, and the job before the first. */
let last: { operations: Operation[]; path: KeyPath; origin: JsonTable } | undefined;

/**
 * While a name is typed it may pass for another one, and would take that one's references along. So each letter renames
 * from the job as it was before the first.
 */
export function renaming(job: JsonTable, steps: Step[], path: KeyPath, name: Json | undefined): Operation[] {
  const step = steps.at(-1);
  const goesOn = step && "operations" in step && step.operations === last?.operations && equal(path, last.path);
  const origin = goesOn && last ? last.origin : job;
  const table = tableAt(origin, path);
  const nameOf = (named: JsonTable) =>
    path.length === 2 && path[0] === "record" ? recordName(named) : String(named.name ?? "");
  const [from, wish] = [nameOf(table), nameOf(name === undefined ? {} : { name })];
  const others = tablesAt(origin, path.slice(0, -1))
    .toSpliced(Number(path.at(-1)), 1)
    .map(nameOf);
  const isClear = [from, wish].every((text) => text && !others.includes(text));
  const rename = { job: origin, path, from, to: isClear ? wish : from };

  const operations = [put([...path, "name"], name), ...keepingSource(origin, path, wish)];
  for (const { path: key, renamed } of references(rename)) {
    const written = valueAt(origin, key);
    const each = (value: Json) => (typeof value === "string" ? renamed(value) : value);
    const value = Array.isArray(written) ? written.map(each) : written && each(written);
    if (!equal(value, valueAt(job, key))) operations.push(put(key, value));
  }
  last = { operations, path, origin };
  return operations;
}

/** A field with no `column` or `path` finds its cell by its name, and must go on reading that cell. */
function keepingSource(job: JsonTable, path: KeyPath, name: string): Operation[] {
  const field = tableAt(job, path);
  const hasHeadings = hasFeature(formatOf(job), "columns") && valueAt(job, ["input", "header"]) !== false;
  const isUnderHeading = hasHeadings && path.length === 4 && !("fields" in field);
  const key = hasFeature(formatOf(job), "paths") ? "path" : isUnderHeading ? "column" : undefined;
  if (!key || path[0] !== "record" || path.length < 4 || "value" in field) return [];
  const source = field[key] ?? (PLACEHOLDER.test(String(field.name)) ? undefined : field.name);
  if (!source) return [];
  return [source === name ? { op: "remove", path: [...path, key], default: source } : put([...path, key], source)];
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
      for (const key of ["value", "only_if"]) yield expression([...field, key], [holder]);
      yield { path: [...field, "repeat_from"], renamed: (text) => inName(rename, [holder], text) };
      yield* inFields(field);
    }
  }
  for (const holder of [...records, ...headers]) yield* inFields(holder);
  for (const record of records) {
    yield recordNames([...record, "parent"]);
    yield expression([...record, "filter"], [record]);
    for (const index of tablesAt(job, [...record, "checks"]).keys()) {
      yield expression([...record, "checks", index, "test"], [record]);
    }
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
  yield { path: ["cleanse", "document", "key"], renamed: (text) => inName(rename, keyed(text), text) };
}

/** A name that is looked up in several holders is changed only if it means the renamed field in all of them. */
function inName({ job, path, from, to }: Rename, holders: KeyPath[], name: string): string {
  const parts = holders.map((holder) => lookUp(job, holder, name)?.find((part) => equal(part.path, path)));
  const [part] = parts;
  return part && parts.every(Boolean) ? name.slice(0, part.from) + to + name.slice(part.from + from.length) : name;
}

function inQualified(rename: Rename, qualifier: string, name: string): [string, string] {
  const owner = ownerNamed(rename.job, qualifier);
  return [equal(owner, rename.path) ? rename.to : qualifier, inName(rename, owner ? [owner] : [], name)];
}

function inStated(rename: Rename, text: string): string {
  const [, open, qualifier, period, name, close] = /^("?)(.*?)("?\."?)(.*?)("?)$/s.exec(text) ?? [];
  if (qualifier === undefined || name === undefined) return text;
  return `${open}${inQualified(rename, qualifier, name).join(period)}${close}`;
}

function inExpression(rename: Rename, holders: KeyPath[], expression: string): string {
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
