/** Cutting a fixed-width record into fields. Offsets count from 0, so a cut at 8 lies after the eighth character. */
import type { FieldPosition, JsonTable, KeyPath, Operation } from "../api/types";
import { freeName, put } from "./tree";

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

const overlap = (a: FieldSpan, b: Omit<FieldSpan, "index">): boolean => a.from < b.to && b.from < a.to;

/** Makes one span of the given columns. The first field that starts among them takes them all. */
export function carve(spans: FieldSpan[], from: number, to: number): FieldSpan[] {
  const touched = spans.filter((span) => overlap(span, { from, to }));
  // Where fields lie over each other, there is no telling which are meant, so the new one is added to them.
  if (touched.some((span) => spans.some((other) => other !== span && overlap(span, other)))) {
    return spans.toSpliced(spans.findLastIndex((span) => touched.includes(span)) + 1, 0, { from, to });
  }
  if (touched.some((span) => span.solid)) return spans;
  if (!touched.length) return spans.toSpliced(spans.findLastIndex((span) => span.to <= from) + 1, 0, { from, to });
  const taker = touched.find((span) => span.from >= from);
  return spans.flatMap((span) => {
    if (!touched.includes(span)) return [span];
    const left = span.from < from ? [{ ...span, to: from }] : [];
    const carved = span === (taker ?? touched[0]) ? [{ index: taker?.index, from, to }] : [];
    const index = span === taker || left.length ? undefined : span.index;
    return [...left, ...carved, ...(span.to > to ? [{ index, from: to, to: span.to }] : [])];
  });
}

/** Of several fields at one place, a gesture means the chosen one, or else the narrowest. */
function meant(spans: FieldSpan[], chosen: number): FieldSpan | undefined {
  return spans.find(({ index }) => index === chosen) ?? spans.toSorted((a, b) => a.to - a.from - (b.to - b.from))[0];
}

/** The two fields that meet at a cut. Others that have an edge there are views of the same text, and are not meant. */
function sidesOf(spans: FieldSpan[], at: number, chosen: number): { left?: FieldSpan; right?: FieldSpan } {
  const ending = spans.filter(({ to }) => to === at);
  const starting = spans.filter(({ from }) => from === at);
  const follower = (left: FieldSpan) => starting.find((right) => right === spans[spans.indexOf(left) + 1]);
  const paired = ending.filter(follower);
  const left = ending.find(({ index }) => index === chosen) ?? meant(paired, chosen - 1) ?? meant(ending, chosen);
  const isAlone = ending.length < 2 && starting.length < 2;
  return { left, right: left ? (follower(left) ?? (isAlone ? starting[0] : undefined)) : meant(starting, chosen) };
}

/** Makes a cut, or joins the spans that meet there. The first cut gives both sides of the line a field. */
export function toggle(spans: FieldSpan[], at: number, chosen: number, lineLength: number): FieldSpan[] {
  if (at === 0) return spans;
  if (!spans.length) return [{ from: 0, to: at }, ...(at < lineLength ? [{ from: at, to: lineLength }] : [])];
  const { left, right } = sidesOf(spans, at, chosen);
  if (left && right) {
    if (left.solid || right.solid) return spans;
    return spans.flatMap((span) => (span === right ? [] : [span === left ? { ...left, to: right.to } : span]));
  }
  const around = spans.filter(({ from, to }) => from < at && at < to);
  const enclosing = meant(around, chosen);
  if (enclosing?.solid) return spans;
  if (enclosing)
    return spans.toSpliced(spans.indexOf(enclosing), 1, { ...enclosing, to: at }, { from: at, to: enclosing.to });
  return left ? spans : carve(spans, Math.max(0, ...spans.map(({ to }) => (to < at ? to : 0))), at);
}

/** Moves a cut, unless that would leave a span with nothing. */
export function shift(spans: FieldSpan[], at: number, chosen: number, target: number): FieldSpan[] {
  const { left, right } = sidesOf(spans, at, chosen);
  const moved = spans.map((span) =>
    span === left ? { ...span, to: target } : span === right ? { ...span, from: target } : span,
  );
  return moved.every((span, i) => span.from < span.to && (!span.solid || span === spans[i])) ? moved : spans;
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
  // The rest of the line stays the rest, however long the lines that were seen.
  const rests = before.filter(({ index = -1 }) => fields[index]?.width === "rest");
  const restFor = (span: FieldSpan) => {
    const passesTo = (old: FieldSpan) => old.index === span.index || (!after.includes(old) && !before.includes(span));
    return rests.some((old) => old.to === span.to && passesTo(old)) && { width: "rest", end: undefined };
  };
  let listIndex = -1;
  let previousEnd = 0;
  for (const span of after) {
    const field = span.index === undefined ? undefined : fields[span.index];
    if (field) {
      listIndex = order.indexOf(span.index);
      for (const [key, value] of Object.entries({ ...position(field, span, previousEnd), ...restFor(span) })) {
        if ((field[key] || undefined) !== value) operations.push(put([...list, listIndex, key], value));
      }
    } else {
      order.splice(++listIndex, 0, undefined);
      const keys = position(fields.some((other) => "start" in other) ? { start: 1 } : {}, span, previousEnd);
      const value: JsonTable = { name: freeName(`field_${listIndex + 1}`, named) };
      for (const [key, own] of Object.entries({ ...keys, ...restFor(span) })) if (own !== undefined) value[key] = own;
      named.push(value);
      operations.push({ op: "insert", path: [...list, listIndex], value });
    }
    previousEnd = span.to;
  }
  return operations;
}
