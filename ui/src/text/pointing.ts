/** Clicks, drags and keys on a text, as places between its characters. */
import type { RefObject } from "preact";
import { useState } from "preact/hooks";
import { reveal } from "../parts/viewport";
import { CELL, GUTTER, LINE, type Stretch } from "./geometry";
import type { Lines } from "./lines";

export interface Pointer {
  /** What the ruler does, for those who hear it. */
  label: string;
  /** A click has `from` equal to `to`; a drag to the left has `to` below `from`. */
  onPoint: (stretch: Stretch, lines: Lines) => void;
  /** Whether a drag from here moves something, where elsewhere it selects. */
  grips?: (column: number) => boolean;
}

const STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageUp: -10,
  PageDown: 10,
  Home: -Infinity,
  End: Infinity,
};

interface Surface {
  scroller: RefObject<HTMLElement | null>;
  /** The element that holds the lines, and the row that is its first. */
  body: RefObject<HTMLElement | null>;
  base: number;
  lines: Lines;
  columns: number;
}

export function usePointing(pointer: Pointer | undefined, { scroller, body, base, lines, columns }: Surface) {
  const [caret, setCaret] = useState<Stretch>({ row: null, from: 0, to: 0 });
  const clamp = (column: number) => Math.max(0, Math.min(columns, column));
  const columnOf = (event: PointerEvent) =>
    clamp(Math.round((event.clientX - (body.current?.getBoundingClientRect().left ?? 0) - GUTTER) / CELL));

  // The newest caret, for events that come faster than the page is drawn.
  const [live] = useState({ caret, dragging: false });
  const move = (next: Stretch) => {
    live.caret = next;
    setCaret(next);
  };
  const finish = () => {
    const stretch = live.caret;
    live.dragging = false;
    move({ ...stretch, from: stretch.to });
    pointer?.onPoint(stretch, lines);
  };

  const surface = (onRuler: boolean) => ({
    onPointerDown: (event: PointerEvent) => {
      if (event.button !== 0) return;
      const row = base + Math.floor((event.clientY - (body.current?.getBoundingClientRect().top ?? 0)) / LINE);
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      live.dragging = true;
      move({ row: onRuler ? null : row, from: columnOf(event), to: columnOf(event) });
    },
    onPointerMove: (event: PointerEvent) => {
      const to = columnOf(event);
      if (to !== live.caret.to) move(live.dragging ? { ...live.caret, to } : { row: null, from: to, to });
    },
    onPointerUp: () => live.dragging && finish(),
    onPointerCancel: () => {
      live.dragging = false;
    },
  });

  const onKeyDown = (event: KeyboardEvent) => {
    const step = STEPS[event.key];
    if (step !== undefined) {
      const to = clamp(live.caret.to + step);
      move({ row: null, from: event.shiftKey ? live.caret.from : to, to });
      reveal(scroller.current, "scrollLeft", (to - 4) * CELL, GUTTER + (to + 4) * CELL);
    } else if (event.key === "Enter" || event.key === " ") finish();
    else return;
    event.preventDefault();
  };

  return { caret, onLines: pointer && surface(false), onRuler: pointer && { ...surface(true), onKeyDown } };
}
