import type { KeyPath } from "../api/types";
import { withoutUses } from "../job/dependants";
import { removeField } from "../job/removal";
import { fieldName, put, tableAt } from "../job/tree";
import { editLater } from "../state/editor";
import { tell } from "../state/notices";

/** Removes a field when its turn comes. One whose room no other key can keep is ignored instead. */
export const removeOrIgnore = (path: KeyPath, extent?: number) =>
  editLater((job, positions) => {
    const removal = removeField(job, positions, path, extent);
    const name = fieldName(tableAt(job, path));
    const { operations, notes } = withoutUses(job, path);
    const fate = removal
      ? `The field ${name} is removed.`
      : `The layout needs the room of ${name}, so it stays. It is now ignored, and gives no column.`;
    if (!removal || notes.length) tell({ tone: "info", lines: [fate, ...notes] });
    return [...operations, ...(removal ?? [put([...path, "ignore"], true)])];
  });
