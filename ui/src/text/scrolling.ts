/** Scrolling through any number of lines. No browser lays out millions, so the scroller holds a stretch that moves. */
import { useLayoutEffect, useState } from "preact/hooks";
import type { Text } from "../api/types";
import { inView, useViewport } from "../parts/viewport";
import { LINE } from "./geometry";
import { useLines } from "./lines";

/** The most rows that the scroller holds. The stretch moves when the view comes this near to one of its ends. */
const STRETCH = 200_000;
const MARGIN = 1_000;
const BEYOND_ANY_FILE = 1e15;

export function useScrolling(text: Text, member: string | undefined, startAt: number | undefined) {
  const viewport = useViewport();
  const { ref, top, height } = viewport;
  /** The row, from 0, that is the scroller's first. */
  const [wishedBase, setBase] = useState(0);
  /** The line that was last jumped to. It is pending until it is in view. */
  const [goal, setGoal] = useState({ line: startAt, isPending: startAt !== undefined });

  const [above, below] = inView(top, height, LINE);
  const goalRow = Math.min((goal.line ?? 1) - 1, BEYOND_ANY_FILE);
  const [from, to] = goal.isPending ? [goalRow, goalRow + 1] : [wishedBase + above, wishedBase + below];
  const lines = useLines(text, member, from, to);
  // Until the lines are counted, one more row says that the text goes on.
  const count = lines.count ?? text.lines.length + 1;
  const baseAround = (row: number) => Math.max(0, Math.min(count - STRETCH, row - STRETCH / 2));
  const base = Math.min(wishedBase, baseAround(Infinity));
  const rows = Math.min(STRETCH, count - base);

  useLayoutEffect(() => {
    const scroller = ref.current;
    if (!scroller || !height) return;
    if (base !== wishedBase) return setBase(base);
    if (goal.isPending) {
      if (lines.isLoading) return;
      const row = Math.min(goalRow, count - 1);
      if (base !== baseAround(row)) return setBase(baseAround(row));
      viewport.scrollTo((row - base + 2) * LINE - height / 2);
      return setGoal({ line: row + 1, isPending: false });
    }
    const isNearEdge = (base > 0 && above < MARGIN) || (base + rows < count && below > rows - MARGIN);
    if (!isNearEdge) return;
    const next = baseAround(base + above);
    viewport.scrollTo(top - (next - base) * LINE);
    setBase(next);
  });

  return {
    ...viewport,
    lines,
    base,
    rows,
    /** The rows in view, counted from the text's start. */
    first: base + above,
    last: base + Math.min(rows, below),
    goal: goal.line,
    goTo: (line: number) => setGoal({ line: Math.max(1, line), isPending: true }),
  };
}
