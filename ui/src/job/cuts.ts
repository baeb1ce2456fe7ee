/** Cutting a fixed-width record into fields. Offsets count from 0, so a cut at 8 lies after the eighth character. */
import type { FieldPosition, JsonTable, KeyPath, Operation } from "../api/types";
import { equal, freeName, put } from "./tree";

/** The columns that one field takes. */
export interface FieldSpan {
  /** Its index in `fields`; a new span has none. */
  index?: number;
  from: number;
  to: number;
  /** A group or a repeat is as wide as its parts, so it cannot be cut or stretched. */
  solid?: boolean;
}

export function spansOf(fields: JsonTable[], positions: FieldPosition[], lineLength: number): FieldSpan[] {
  return positions.flatMap(({ start, width }, index) => {
    const field = fields[index];
    if (start === null || !field) return [];
    const from = start - 1;
    const to = width === null ? Math.max(lineLength, from + 1) : from + width;
    return [{ index, from, to, solid: "repeat" in field || "fields" in field }];
  });
}

export const isCut = (spans: FieldSpan[], at: number): boolean =>
  spans.some(({ from, to }) => from === at || to === at);

/** Makes one span of the given columns. The first field that starts among them takes them all. */
export function carve(spans: FieldSpan[], from: number, to: number): FieldSpan[] {
  const touched = spans.filter((span) => span.from < to && span.to > from);
  if (touched.some((span) => span.solid)) return spans;
  const taker = touched.find((span) => span.from >= from);
  const kept = spans.flatMap((span) => {
    if (!touched.includes(span)) return [span];
    const left = span.from < from ? [{ ...span, to: from }] : [];
    const index = span === taker || left.length ? undefined : span.index;
    return span.to > to ? [...left, { index, from: to, to: span.to }] : left;
  });
  const next = kept.findIndex((span) => span.from >= to);
  return kept.toSpliced(next < 0 ? kept.length : next, 0, { index: taker?.index, from, to });
}

/** Makes a cut, or joins the spans that meet there. The first cut gives both sides of the line a field. */
export function toggle(spans: FieldSpan[], at: number, lineLength: number): FieldSpan[] {
  if (at === 0) return spans;
  if (!spans.length) return carve(at < lineLength ? [{ from: 0, to: lineLength }] : [], 0, at);
  const enclosing = spans.find(({ from, to }) => from < at && at < to);
  const left = spans.find(({ to }) => to === at);
  const right = spans.find(({ from }) => from === at);
  if (left && right) return carve(spans, left.from, right.to);
  if (enclosing) return carve(spans, enclosing.from, at);
  if (left) return spans;
  return carve(spans, Math.max(0, ...spans.map(({ to }) => (to < at ? to : 0))), at);
}

/** Moves a cut, unless that would leave a span with nothing. */
export function shift(spans: FieldSpan[], at: number, target: number): FieldSpan[] {
  const move = (edge: number) => (edge === at ? target : edge);
  const moved = spans.map((span) => ({ ...span, from: move(span.from), to: move(span.to) }));
  return moved.every((span, i) => span.from < span.to && (!span.solid || equal(span, spans[i]))) ? moved : spans;
}

/** The position keys that put a field on `span`, in the style that it is written in. */
function position(field: JsonTable, span: FieldSpan, previousEnd: number): Record<string, number | undefined> {
  const skip = span.from - previousEnd;
  const begin = "start" in field || skip < 0 ? { start: span.from + 1, skip: undefined } : { skip: skip || undefined };
  if (span.solid) return begin;
  return "end" in field ? { ...begin, end: span.to } : { ...begin, width: span.to - span.from };
}

/** The operations that turn the fields at `list` from one set of spans into another, leaving the rest as it is. */
export function recut(list: KeyPath, fields: JsonTable[], before: FieldSpan[], after: FieldSpan[]): Operation[] {
  const operations: Operation[] = [];
  const order: (number | undefined)[] = fields.map((_, index) => index);
  const named = [...fields];
  for (const { index } of before.filter((old) => !after.some((span) => span.index === old.index))) {
    operations.push({ op: "remove", path: [...list, order.indexOf(index)] });
    order.splice(order.indexOf(index), 1);
  }
  let listIndex = -1;
  let previousEnd = 0;
  for (const span of after) {
    const field = span.index === undefined ? undefined : fields[span.index];
    if (field) {
      listIndex = order.indexOf(span.index);
      const keepsRest = field.width === "rest" && before.some((old) => old.index === span.index && old.to === span.to);
      for (const [key, value] of Object.entries(position(field, span, previousEnd))) {
        if (field[key] !== value && !(keepsRest && key === "width"))
          operations.push(put([...list, listIndex, key], value));
      }
    } else {
      order.splice(++listIndex, 0, undefined);
      const keys = position(fields.some((other) => "start" in other) ? { start: 1 } : {}, span, previousEnd);
      const value: JsonTable = { name: freeName(`field_${listIndex + 1}`, named) };
      for (const [key, number] of Object.entries(keys)) if (number !== undefined) value[key] = number;
      named.push(value);
      operations.push({ op: "insert", path: [...list, listIndex], value });
    }
    previousEnd = span.to;
  }
  return operations;
}
