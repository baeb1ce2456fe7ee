/** The sizes, in pixels, that styles/text.css draws with. */
export const CELL = 9;
export const LINE = 20;
export const GUTTER = 56;

/** Columns count from 0, and `to` is not included. `row` is the line's number less one, and null on the ruler. */
export interface Stretch {
  row: number | null;
  from: number;
  to: number;
}

export const across = (from: number, to: number) => ({
  left: `${GUTTER + from * CELL}px`,
  width: `${(to - from) * CELL}px`,
});
