/** What a change of one key does to the others. Whatever it takes away comes back when the change is taken back. */
import type { Json, JsonTable, KeyPath, Operation } from "../api/types";
import { type EditStep, type KeyChange, pastOf, type Step, type TableStep } from "../job/history";
import { renaming } from "../job/rename";
import { applied, equal, put, tableAt } from "../job/tree";
import { applies, appliesWith } from "./applying";
import { DECLARED } from "./declared";
import { chosen, type Key } from "./key";

const NAMED_TABLES = ["Field", "Record", "Header", "Lookup"];

/** Sets a key of the table at `path`. `steps` have led to `job`. */
export function change(job: JsonTable, steps: Step[], path: KeyPath, key: Key, wish: Json | undefined): EditStep {
  const table = tableAt(job, path);
  const past = [...pastOf(steps, path, table.name)];
  const ownChanges = past.flatMap(({ change }) => (change?.key === key.name ? [change] : []));
  const value = asFilledInBefore(key, wish, ownChanges);
  const note: KeyChange = { path, name: table.name, key: key.name, was: table[key.name], value, setAside: {} };
  if (key.name === "name" && NAMED_TABLES.includes(key.owner)) {
    const { operations, knownAs } = renaming(job, steps, path, value);
    return { operations, change: { ...note, knownAs } };
  }

  const operations = [value === undefined ? unsetting(job, path, key) : put([...path, key.name], value)];
  const takenBack = ownChanges.find(({ was }) => equal(was ?? key.default, value ?? key.default));
  // A box is often emptied on the way to another number, which must not cost a field any more of its position.
  if (value === undefined && key.section === "position") {
    const returning = Object.entries(takenBack?.setAside ?? {}).filter(([name]) => !(name in table));
    return { operations: [...operations, ...returning.map(([name, old]) => put([...path, name], old))], change: note };
  }

  let after = operations.reduce(applied, job);
  const set = (name: string, to: Json | undefined) => {
    operations.push(put([...path, name], to));
    after = applied(after, put([...path, name], to));
  };
  for (const other of DECLARED.tables[key.owner].filter(({ name }) => name !== key.name)) {
    const isRival = key.replaces?.includes(other.name) ?? false;
    const written = tableAt(after, path)[other.name];
    const ceases = applies(other, job, path) && !applies(other, after, path);
    if (written !== undefined && (ceases || (isRival && (value !== undefined || key.default !== undefined)))) {
      note.setAside[other.name] = written;
      set(other.name, undefined);
    }
    if (other.name in tableAt(after, path)) continue;

    const old = isRival ? takenBack?.setAside[other.name] : lastSetAside(past, other.name);
    const canReturn = old !== undefined && appliesWith(old, other, after, path);
    if (canReturn && (isRival || !appliesWith(old, other, job, path))) set(other.name, old);
    else if (other.seed !== undefined && !applies(other, job, path) && applies(other, after, path)) {
      set(other.name, other.seed);
    }
  }
  return { operations, change: note };
}

/** A tick or a choice that the job has stays there, with its comments, and gets the usual value. */
function unsetting(job: JsonTable, path: KeyPath, key: Key): Operation {
  const usual = key.choices ? key.default : key.kind === "flag" ? (key.default ?? false) : undefined;
  const canStay = usual !== undefined && appliesWith(usual, key, job, path);
  return { op: "remove", path: [...path, key.name], default: canStay ? usual : undefined };
}

/**
 * A choice that has boxes of its own, such as a repair, comes back with what was in them. A box that stood for an empty
 * text, and not for no key, does so again.
 */
function asFilledInBefore({ choices = [] }: Key, wish: Json | undefined, changes: KeyChange[]): Json | undefined {
  if (wish === undefined && !choices.length && changes.at(-1)?.was === "") return "";
  const choice = chosen(choices, wish);
  return (choice?.detail && changes.find(({ was }) => chosen(choices, was) === choice)?.was) ?? wish;
}

/** The value that a key had when a change of another took it away, if that is the last thing that happened to it. */
function lastSetAside(past: TableStep[], name: string): Json | undefined {
  return past.find(({ touched }) => touched.includes(name))?.change?.setAside[name];
}
