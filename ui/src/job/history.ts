/**
 * All that has been done to the job, as steps. Its text is that of the last step that gives one, with the operations of
 * the later steps. The server writes only their net effect, so an edit and its opposite leave no trace.
 */
import type { Json, JsonTable, KeyPath, Operation } from "../api/types";
import { startsWith } from "./tree";

/** What a form knew when it changed a key. */
export interface KeyChange {
  /** The table, and its name then. */
  path: KeyPath;
  name: Json | undefined;
  key: string;
  was: Json | undefined;
  value: Json | undefined;
  /** For a name that is empty or is another's too: the name by which references still know the table. */
  knownAs?: string;
  /** The other keys that it took away. */
  setAside: JsonTable;
}

export interface TextStep {
  text: string;
  /** Typing keeps this number, and a job that is begun anew gets another. */
  lineage: number;
}
export interface EditStep {
  operations: Operation[];
  change?: KeyChange;
}
/** Consecutive steps with the same `run`, such as the letters of one name, are undone together. */
export type Step = (TextStep | EditStep) & { run?: string };

/** The steps from the index `done` on have been undone. The first step gives a text. */
export interface History {
  steps: Step[];
  done: number;
}

const TEXTS_KEPT = 200;
const isText = (step: Step): step is Step & TextStep => "text" in step;

export const beginning = (step: TextStep): History => ({ steps: [step], done: 1 });
export const stepsDone = ({ steps, done }: History): Step[] => steps.slice(0, done);

export function current(history: History): TextStep & { operations: Operation[] } {
  const steps = stepsDone(history);
  const { text = "", lineage = 0 } = steps.findLast(isText) ?? {};
  const later = steps.slice(steps.findLastIndex(isText) + 1);
  return { text, lineage, operations: later.flatMap((step) => (isText(step) ? [] : step.operations)) };
}

export function extended(history: History, step: Step): History {
  const before = stepsDone(history);
  const last = before.at(-1);
  // Of the texts in one run only the last can be reached.
  if (isText(step) && step.run && last?.run === step.run && before.length > 1) before.pop();
  const steps = [...before, step];
  return withLastTexts({ steps, done: steps.length }, TEXTS_KEPT);
}

/** Forgets the oldest steps, so that at most `count` of those done give a text. */
export function withLastTexts(history: History, count: number): History {
  const texts = stepsDone(history).flatMap((step, index) => (isText(step) ? [index] : []));
  const first = texts.at(-count) ?? 0;
  return { steps: history.steps.slice(first), done: history.done - first };
}

/** Undoes or redoes one run. */
export function travelled({ steps, done }: History, by: -1 | 1): History {
  const isInRun = (index: number) => index > 1 && !!steps[index]?.run && steps[index].run === steps[index - 1]?.run;
  let next = done + by;
  while (isInRun(next)) next += by;
  return { steps, done: Math.max(1, Math.min(steps.length, next)) };
}

/** Where the table at `path` was before an operation, or undefined if that made it. */
function before(path: KeyPath, operation: Operation): KeyPath | undefined {
  const depth = operation.path.length - 1;
  const [changed, own] = [operation.path[depth], path[depth]];
  const isSibling = startsWith(path, operation.path.slice(0, -1));
  if (operation.op === "set" || !isSibling || typeof changed !== "number" || typeof own !== "number") {
    return startsWith(path, operation.path) ? undefined : path;
  }
  const withoutItem = (index: number) => own - Number(own > index);
  const withItem = (index: number) => index + Number(index >= changed);
  if (operation.op === "insert") return own === changed ? undefined : path.with(depth, withoutItem(changed));
  if (operation.op === "remove") return path.with(depth, withItem(own));
  return path.with(depth, own === operation.to ? changed : withItem(withoutItem(operation.to)));
}

/** One step in the life of a table. */
export interface TableStep {
  change?: KeyChange;
  /** The keys that it set or removed. */
  touched: unknown[];
}

/** What was done to the table that is now at `path` and has this name, latest first. */
export function* pastOf(steps: Step[], path: KeyPath, name: Json | undefined): Generator<TableStep> {
  let then: KeyPath | undefined = path;
  let nameThen = name;
  let wasTyped = false;
  for (const step of steps.toReversed()) {
    if (isText(step)) {
      wasTyped = true;
      continue;
    }
    const touched: unknown[] = [];
    for (const operation of step.operations.toReversed()) {
      if (startsWith(operation.path, then)) touched.push(operation.path[then.length]);
      then = before(then, operation);
      if (!then) return;
    }
    const change = step.change?.path.join() === then.join() ? step.change : undefined;
    // Typing may have moved the table, so past that only its name can tell it.
    if (change) {
      if (wasTyped && (change.key === "name" ? change.value : change.name) !== nameThen) return;
      [nameThen, wasTyped] = [change.name, false];
    }
    yield { change, touched };
  }
}
