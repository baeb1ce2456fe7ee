/** Cutting a fixed-width record into fields. Offsets count from 0, so a cut at 8 lies after the eighth character. */
import type { JsonTable, KeyPath, Operation, Place } from "../api/types";
import { equal, freeName, put } from "./tree";

export interface Piece {
  /** Its place in `fields`; a new piece has none. */
  index?: number;
  from: number;
  to: number;
  /** A group or a repeat is as wide as its parts, so it cannot be cut or stretched. */
  solid?: boolean;
}

export function piecesOf(fields: JsonTable[], places: Place[], lineLength: number): Piece[] {
  return places.flatMap(({ start, width }, index) => {
    const field = fields[index];
    if (start === null || !field) return [];
    const from = start - 1;
    const to = width === null ? Math.max(lineLength, from + 1) : from + width;
    return [{ index, from, to, solid: "repeat" in field || "fields" in field }];
  });
}

export const isCut = (pieces: Piece[], at: number): boolean => pieces.some(({ from, to }) => from === at || to === at);

/** Makes one piece of a span. The first piece that starts in it lives on in it. */
export function carve(pieces: Piece[], from: number, to: number): Piece[] {
  const touched = pieces.filter((piece) => piece.from < to && piece.to > from);
  if (touched.some((piece) => piece.solid)) return pieces;
  const heir = touched.find((piece) => piece.from >= from);
  const kept = pieces.flatMap((piece) => {
    if (!touched.includes(piece)) return [piece];
    const left = piece.from < from ? [{ ...piece, to: from }] : [];
    const index = piece === heir || left.length ? undefined : piece.index;
    return piece.to > to ? [...left, { index, from: to, to: piece.to }] : left;
  });
  const next = kept.findIndex((piece) => piece.from >= to);
  return kept.toSpliced(next < 0 ? kept.length : next, 0, { index: heir?.index, from, to });
}

/** Makes a cut, or joins the pieces that meet there. The first cut gives both sides of the line a field. */
export function toggle(pieces: Piece[], at: number, lineLength: number): Piece[] {
  if (at === 0) return pieces;
  if (!pieces.length) return carve(at < lineLength ? [{ from: 0, to: lineLength }] : [], 0, at);
  const around = pieces.find(({ from, to }) => from < at && at < to);
  const left = pieces.find(({ to }) => to === at);
  const right = pieces.find(({ from }) => from === at);
  if (left && right) return carve(pieces, left.from, right.to);
  if (around) return carve(pieces, around.from, at);
  if (left) return pieces;
  return carve(pieces, Math.max(0, ...pieces.map(({ to }) => (to < at ? to : 0))), at);
}

/** Moves a cut, unless that would leave a piece with nothing. */
export function shift(pieces: Piece[], at: number, target: number): Piece[] {
  const move = (edge: number) => (edge === at ? target : edge);
  const moved = pieces.map((piece) => ({ ...piece, from: move(piece.from), to: move(piece.to) }));
  return moved.every((piece, i) => piece.from < piece.to && (!piece.solid || equal(piece, pieces[i]))) ? moved : pieces;
}

/** The position keys that put a field on `piece`, in the style that it is written in. */
function position(field: JsonTable, piece: Piece, previousEnd: number): Record<string, number | undefined> {
  const skip = piece.from - previousEnd;
  const begin = "start" in field || skip < 0 ? { start: piece.from + 1, skip: undefined } : { skip: skip || undefined };
  if (piece.solid) return begin;
  return "end" in field ? { ...begin, end: piece.to } : { ...begin, width: piece.to - piece.from };
}

/** The operations that turn the fields at `list` from one set of pieces into another, leaving the rest as it is. */
export function recut(list: KeyPath, fields: JsonTable[], before: Piece[], after: Piece[]): Operation[] {
  const operations: Operation[] = [];
  const order: (number | undefined)[] = fields.map((_, index) => index);
  const named = [...fields];
  for (const { index } of before.filter((old) => !after.some((piece) => piece.index === old.index))) {
    operations.push({ op: "remove", path: [...list, order.indexOf(index)] });
    order.splice(order.indexOf(index), 1);
  }
  let place = -1;
  let previousEnd = 0;
  for (const piece of after) {
    const field = piece.index === undefined ? undefined : fields[piece.index];
    if (field) {
      place = order.indexOf(piece.index);
      const keepsRest =
        field.width === "rest" && before.some((old) => old.index === piece.index && old.to === piece.to);
      for (const [key, value] of Object.entries(position(field, piece, previousEnd))) {
        if (field[key] !== value && !(keepsRest && key === "width")) operations.push(put([...list, place, key], value));
      }
    } else {
      order.splice(++place, 0, undefined);
      const keys = position(fields.some((other) => "start" in other) ? { start: 1 } : {}, piece, previousEnd);
      const value: JsonTable = { name: freeName(`field_${place + 1}`, named) };
      for (const [key, number] of Object.entries(keys)) if (number !== undefined) value[key] = number;
      named.push(value);
      operations.push({ op: "insert", path: [...list, place], value });
    }
    previousEnd = piece.to;
  }
  return operations;
}
