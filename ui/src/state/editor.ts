/** The job's text, and the one queue through which it changes. */
import { api } from "../api/client";
import type { JobError, JsonTable, Operation } from "../api/types";
import { applied } from "../job/tree";
import { complain } from "./notices";
import { Store } from "./store";

/** Works out operations when its turn comes, from the job as the changes before it left it. */
type Planner = (job: JsonTable, toml: string) => Promise<Operation[]>;

/** Consecutive changes with the same `run`, such as the letters of one name, are undone together. */
type Change = { run?: string } & (
  | { operations: Operation[] }
  | { plan: Planner }
  | { text: string }
  | { travel: "past" | "future" }
);

export const editor = new Store({
  /** The text as the server last gave it. */
  toml: "",
  /** `toml`, or what has been typed since. */
  typed: "",
  /** The last text that was TOML, with the operations that still wait, so that forms answer at once. */
  job: {} as JsonTable,
  isToml: true,
  error: null as JobError | null,
  past: [] as string[],
  future: [] as string[],
  waiting: 0,
});

const UNDO_DEPTH = 200;
const queue: Change[] = [];
let confirmed: JsonTable = {};
let lastRun: string | undefined;
let tail: Promise<void> = Promise.resolve();

function show(change: Partial<typeof editor.now> = {}): void {
  editor.set({
    ...change,
    job: queue.flatMap((next) => ("operations" in next ? next.operations : [])).reduce(applied, confirmed),
    typed: queue.findLast((next) => "text" in next)?.text ?? change.toml ?? editor.now.toml,
    waiting: queue.length,
  });
}

async function perform(change: Change): Promise<Partial<typeof editor.now>> {
  let { toml, past, future } = editor.now;
  const before = toml;
  let operations: Operation[] = [];
  if ("operations" in change) operations = change.operations;
  else if ("plan" in change) operations = await change.plan(confirmed, toml);
  else if ("text" in change) toml = change.text;
  else toml = editor.now[change.travel].at(-1) ?? toml;

  const edited = await api.edit(toml, operations);
  confirmed = edited.job ?? confirmed;
  if (edited.toml !== before) {
    if (!("travel" in change)) {
      if (!change.run || change.run !== lastRun) past = [...past.slice(1 - UNDO_DEPTH), before];
      future = [];
    } else if (change.travel === "past") [past, future] = [past.slice(0, -1), [...future, before]];
    else [past, future] = [[...past, before], future.slice(0, -1)];
    lastRun = change.run;
  }
  return { toml: edited.toml, isToml: edited.job !== null, error: edited.error, past, future };
}

function enqueue(change: Change): Promise<void> {
  queue.push(change);
  show();
  tail = tail.then(async () => {
    const outcome = await perform(change).catch((error) => {
      complain(error);
      return "text" in change ? { toml: change.text } : {};
    });
    queue.shift();
    show(outcome);
  });
  return tail;
}

export const edit = (operations: Operation[], run?: string) => enqueue({ operations, run });
export const editLater = (plan: Planner) => enqueue({ plan });
export const write = (text: string, run?: string) => enqueue({ text, run });
export const undo = () => enqueue({ travel: "past" });
export const redo = () => enqueue({ travel: "future" });

/** The text, once every change made so far is in it. */
export const settled = (): Promise<string> => tail.then(() => editor.now.toml);
