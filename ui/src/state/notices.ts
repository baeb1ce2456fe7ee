import { Store } from "./store";

export interface Notice {
  tone: "info" | "bad";
  lines: string[];
  action?: { label: string; run: () => void };
}

export const notices = new Store<{ notice: Notice | null; busy: string | null }>({ notice: null, busy: null });

export function complain(error: unknown): void {
  notices.set({ notice: { tone: "bad", lines: [error instanceof Error ? error.message : String(error)] } });
}

/** Says what is going on while `work` runs, and why if it fails. */
export async function attempt(busy: string, work: () => Promise<void>): Promise<void> {
  notices.set({ busy, notice: null });
  await work().catch(complain);
  notices.set({ busy: null });
}
