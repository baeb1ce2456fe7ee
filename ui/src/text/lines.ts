/** All the lines of a text. The preview has the first of them, and the others are fetched when they come into view. */
import { useEffect, useState } from "preact/hooks";
import { api } from "../api/client";
import type { Line, SomeLines, Text } from "../api/types";
import { complainOfFile } from "../state/files";
import { previews } from "../state/preview";

/** The server gives 200 lines at a time. Asked for in steps of half that, they always cover the view. */
const STEP = 100;

export interface Lines {
  /** Counts from 0. */
  at: (row: number) => Line | undefined;
  atHand: Line[];
  /** Undefined until the text has been gone through. */
  count?: number;
  lastFilled?: number;
  stop?: string | null;
  isLoading: boolean;
}

/** The rows from `first` up to `last` are wanted. `member` names a file in an archive. */
export function useLines(text: Text, member: string | undefined, first: number, last: number): Lines {
  const { toml, file } = previews.now.request ?? {};
  const from = text.more && last > text.lines.length ? Math.floor(first / STEP) * STEP + 1 : undefined;
  const question = JSON.stringify([toml, file, member, text.stage, from]);
  const [fetched, setFetched] = useState<{ question: string; answer?: SomeLines }>();
  useEffect(() => {
    if (from === undefined || toml === undefined || file === undefined) return;
    const control = new AbortController();
    api.lines({ toml, file, name: member, stage: text.stage, first: from }, control.signal).then(
      (answer) => setFetched({ question, answer }),
      (error) => {
        if (control.signal.aborted) return;
        complainOfFile(error);
        setFetched({ question });
      },
    );
    return () => control.abort();
  }, [question]);

  const { lines = [], ...extent } = (text.more ? fetched?.answer : extentOf(text)) ?? {};
  const offset = (lines[0]?.number ?? 1) - 1;
  // Where lines are long, the preview has only a part of its last one.
  const isInPreview = (row: number) => row < text.lines.length - 1 || !lines[row - offset];
  return {
    ...extent,
    at: (row) => (isInPreview(row) ? text.lines[row] : lines[row - offset]),
    atHand: [...text.lines, ...lines],
    isLoading: from !== undefined && fetched?.question !== question,
  };
}

export const lastFilledOf = ({ lines }: Text): number => lines.findLastIndex(({ text }) => text.trim()) + 1;

const extentOf = (text: Text): SomeLines => ({
  lines: [],
  count: text.lines.length,
  lastFilled: lastFilledOf(text),
  stop: null,
});
