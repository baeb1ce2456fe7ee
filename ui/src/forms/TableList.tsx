import type { ComponentChildren } from "preact";
import type { JsonTable, KeyPath } from "../api/types";
import { append, tablesAt } from "../job/tree";
import { Button, IconButton } from "../parts/Button";
import { edit, editor } from "../state/editor";
import { useStore } from "../state/store";
import type { TableName } from "./declared";
import { Settings } from "./Form";
import { blankOf, keysOf } from "./key";

interface Props {
  path: KeyPath;
  noun: string;
  table: TableName;
  /** What a new one starts with, besides the keys that it needs. */
  blank?: JsonTable;
  /** Goes under the form of each. */
  footer?: (path: KeyPath) => ComponentChildren;
}

/** A list of tables with the same keys, such as notes or checks. */
export function TableList({ path, noun, table, blank, footer }: Props) {
  const keys = keysOf(table);
  const { job } = useStore(editor);
  return (
    <div class="items">
      {tablesAt(job, path).map((_, index) => (
        <fieldset key={index} class="item" aria-label={`${noun} ${index + 1}`}>
          <div>
            <Settings path={[...path, index]} keys={keys} />
            {footer?.([...path, index])}
          </div>
          <IconButton
            icon="remove"
            label={`Remove ${noun} ${index + 1}`}
            onClick={() => edit([{ op: "remove", path: [...path, index] }])}
          />
        </fieldset>
      ))}
      <Button icon="add" onClick={() => edit([append(editor.now.job, path, { ...blankOf(keys), ...blank })])}>
        Add a {noun}
      </Button>
    </div>
  );
}
