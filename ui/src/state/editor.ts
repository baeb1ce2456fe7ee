/** The job's text, and the one queue through which it changes. */
import { api } from "../api/client";
import type { JobError, JsonTable, Operation, Positions } from "../api/types";
import {
  beginning,
  current,
  type EditStep,
  extended,
  type History,
  type Step,
  stepsDone,
  travelled,
} from "../job/history";
import { applied } from "../job/tree";
import { complain } from "./notices";
import { Store } from "./store";

/** Works out operations when its turn comes, from the job as the changes before it left it. */
type Planner = (job: JsonTable, positions: Positions) => Operation[];

interface Change {
  /** Gives the history that follows from the one that it finds when its turn comes. */
  next: (history: History) => History;
  /** What can be shown of it while it waits. */
  step?: EditStep;
  text?: string;
}

export const editor = new Store({
  history: beginning({ text: "", lineage: 0 }),
  /** The text as the server last gave it. */
  toml: "",
  /** `toml`, or what has been typed since. */
  typed: "",
  /** The last text that was TOML, with the operations that still wait, so that forms answer at once. */
  job: {} as JsonTable,
  positions: { record: [], header: [] } as Positions,
  isToml: true,
  error: null as JobError | null,
  waiting: 0,
});

const queue: Change[] = [];
let confirmed: JsonTable = {};
let tail: Promise<void> = Promise.resolve();

const waitingSteps = (): EditStep[] => queue.flatMap(({ step }) => step ?? []);

function show(change: Partial<typeof editor.now> = {}): void {
  editor.set({
    ...change,
    job: waitingSteps()
      .flatMap(({ operations }) => operations)
      .reduce(applied, confirmed),
    typed: queue.findLast(({ text }) => text !== undefined)?.text ?? change.toml ?? editor.now.toml,
    waiting: queue.length,
  });
}

async function perform(change: Change): Promise<Partial<typeof editor.now>> {
  const history = change.next(editor.now.history);
  const { text, operations } = current(history);
  try {
    const { toml, job, error, positions } = await api.edit(text, operations);
    confirmed = job ?? confirmed;
    return { history, toml, error, isToml: job !== null, ...(job && { positions }) };
  } catch (error) {
    complain(error);
    // What is typed is kept even if the server has gone.
    return operations.length ? {} : { history, toml: text };
  }
}

function enqueue(change: Change): Promise<void> {
  queue.push(change);
  show();
  tail = tail.then(async () => {
    const outcome = await perform(change);
    queue.shift();
    show(outcome);
  });
  return tail;
}

const withEdit = (history: History, step: EditStep & Step): History =>
  step.operations.length ? extended(history, step) : history;

export const take = (step: EditStep & Step) => enqueue({ step, next: (history) => withEdit(history, step) });
export const edit = (operations: Operation[]) => take({ operations });

/** An edit that depends on where fields lie. A second one in a row with the same `toggle` undoes the first. */
export function editLater(plan: Planner, toggle?: string): Promise<void> {
  const next = (history: History) =>
    toggle && history.steps[history.done - 1]?.run === toggle
      ? travelled(history, -1)
      : withEdit(history, { operations: plan(confirmed, editor.now.positions), run: toggle });
  return enqueue({ next });
}

export const type = (text: string, run: string) =>
  enqueue({ text, next: (history) => extended(history, { text, lineage: current(history).lineage, run }) });

/** Puts another job in this one's place. */
export const replace = (text: string, lineage: number) =>
  enqueue({
    next: (history) => (editor.now.toml ? extended(history, { text, lineage }) : beginning({ text, lineage })),
  });

export const restore = (history: History) => enqueue({ next: () => history });
export const undo = () => enqueue({ next: (history) => travelled(history, -1) });
export const redo = () => enqueue({ next: (history) => travelled(history, 1) });

/** The steps that have led to `editor.now.job`. */
export const stepsSoFar = (): Step[] => [...stepsDone(editor.now.history), ...waitingSteps()];

/** The text, once every change made so far is in it. */
export const settled = (): Promise<string> => tail.then(() => editor.now.toml);
