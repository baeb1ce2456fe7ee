import { Store } from "./store";

export interface Action {
  label: string;
  run: () => void;
}

export interface Notice {
  tone: "info" | "bad";
  lines: string[];
  actions?: Action[];
}

export const notices = new Store({
  notice: null as Notice | null,
  /** What is going on, latest last. */
  busy: [] as string[],
});

export const tell = (notice: Notice): void => notices.set({ notice });

export function complain(error: unknown): void {
  tell({ tone: "bad", lines: [error instanceof Error ? error.message : String(error)] });
}

/** Says what is going on while `work` runs, and why if it fails. */
export async function attempt(busy: string, work: () => Promise<void>): Promise<void> {
  notices.set({ busy: [...notices.now.busy, busy], notice: null });
  await work().catch(complain);
  notices.set({ busy: notices.now.busy.toSpliced(notices.now.busy.indexOf(busy), 1) });
}
