import type { KeyPath } from "../api/types";
import { removeField } from "../job/removal";
import { fieldName, put, tableAt } from "../job/tree";
import { editLater } from "../state/editor";
import { tell } from "../state/notices";

/** Removes a field when its turn comes. One whose room no other key can keep is ignored instead. */
export const removeOrIgnore = (path: KeyPath, extent?: number) =>
  editLater((job, positions) => {
    const operations = removeField(job, positions, path, extent);
    if (operations) return operations;
    const name = fieldName(tableAt(job, path));
    tell({
      tone: "info",
      lines: [`The layout needs the room of ${name}, so it stays. It is now ignored, and gives no column.`],
    });
    return [put([...path, "ignore"], true)];
  });
