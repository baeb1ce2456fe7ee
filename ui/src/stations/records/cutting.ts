import type { Line, Preview } from "../../api/types";
import { type FieldSpan, recut, spansOf } from "../../job/cuts";
import { tablesAt } from "../../job/tree";
import { editLater } from "../../state/editor";
import { previewOf } from "../../state/preview";
import { view } from "../../state/view";
import { columnsOf } from "../../text/columns";

/** The lines of a record type, or where the job cannot tell them, all that may be records. */
export function linesOf({ prepared: { lines } }: Preview, record: number): Line[] {
  const own = lines.filter((line) => line.record === record);
  return own.length ? own : lines.filter(({ role }) => role !== "header" && role !== "footer");
}

export const lineLength = (preview: Preview, record: number): number =>
  Math.max(0, ...linesOf(preview, record).map((line) => columnsOf(line).length));

/** Changes a record's spans as they are when its turn comes, and chooses the field at `column`. */
export function cut(
  record: number,
  column: number | null,
  change: (spans: FieldSpan[], length: number) => FieldSpan[],
): void {
  editLater(async (job, toml) => {
    const preview = await previewOf(toml);
    if (!preview) return [];
    const list = ["record", record, "fields"];
    const fields = tablesAt(job, list);
    const length = lineLength(preview, record);
    const before = spansOf(fields, preview.records[record]?.fields ?? [], length);
    const after = change(before, length);
    if (column !== null) {
      const chosen = after.findIndex(({ from, to }) => from <= column && column < to);
      if (chosen >= 0) view.set({ field: after[chosen]?.index ?? (after[chosen - 1]?.index ?? -1) + 1 });
    }
    return recut(list, fields, before, after);
  });
}
