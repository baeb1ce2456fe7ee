import type { Line, Preview } from "../../api/types";
import { type FieldSpan, recut, spansOf } from "../../job/cuts";
import { tablesAt } from "../../job/tree";
import { editLater } from "../../state/editor";
import { chooseField } from "../../state/view";
import { columnsOf } from "../../text/columns";

/** The lines of a record type. While it has none, they are the one pointed at, or else those that no type takes. */
export function linesOf({ prepared: { lines } }: Preview, record: number, pointed?: Line): Line[] {
  const own = [...lines, ...(pointed ? [pointed] : [])].filter((line) => line.record === record);
  if (own.length) return own;
  return pointed ? [pointed] : lines.filter(({ role }) => role === null || role === "unknown");
}

export const longest = (lines: Line[]): number => Math.max(0, ...lines.map((line) => columnsOf(line).length));

interface Cut {
  record: number;
  lineLength: number;
  /** The field that has this column afterwards is chosen. */
  column: number;
  change: (spans: FieldSpan[]) => FieldSpan[];
  /** A second cut in a row that has the same undoes the first. */
  toggle?: string;
}

/** Changes a record's spans as they are when its turn comes. */
export function cut({ record, lineLength, column, change, toggle }: Cut): void {
  editLater((job, positions) => {
    const list = ["record", record, "fields"];
    const fields = tablesAt(job, list);
    const before = spansOf(fields, positions.record[record] ?? [], lineLength);
    const after = change(before);
    const isThere = ({ from, to }: FieldSpan) => from <= column && column < to;
    const changed = after.findIndex((span) => isThere(span) && !before.includes(span));
    const chosen = changed >= 0 ? changed : after.findIndex(isThere);
    if (chosen >= 0) chooseField(after[chosen]?.index ?? (after[chosen - 1]?.index ?? -1) + 1);
    return recut(list, fields, before, after);
  }, toggle);
}
