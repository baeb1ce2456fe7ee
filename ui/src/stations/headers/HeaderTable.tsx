import { useState } from "preact/hooks";
import type { JsonTable, KeyPath } from "../../api/types";
import { isShown } from "../../forms/applying";
import { Entry, Form, wideLast } from "../../forms/Form";
import { keyOf, keysOf } from "../../forms/key";
import { tableAt, tablesAt } from "../../job/tree";
import { IconButton } from "../../parts/Button";
import { edit, editor } from "../../state/editor";
import { previews } from "../../state/preview";
import { useStore } from "../../state/store";
import { spelt } from "../../text/glyphs";

/** The keys that have a column. A field's other keys are in a row that opens under it. */
const COLUMN_NAMES = ["name", "line", "start", "width", "type", "scale", "format", "trim", "trim_start", "trim_end"];
const COLUMNS = COLUMN_NAMES.map((name) => keyOf("Field", name));
const OTHER_KEYS = wideLast(
  keysOf("Field", "main", "position", "more").filter(({ name }) => !COLUMN_NAMES.includes(name)),
);

function FieldRows({ path, number, value }: { path: KeyPath; number: number; value: string }) {
  const { job } = useStore(editor);
  const [isOpen, setOpen] = useState(false);
  const computed = "value" in tableAt(job, path) ? [keyOf("Field", "value")] : [];
  return (
    <>
      <tr>
        {COLUMNS.map((key) => (
          <td key={key.name}>
            {isShown(key, job, path) && <Entry of={key} path={path} cell={`${key.label} of field ${number}`} />}
          </td>
        ))}
        <td class="value" title={value}>
          {spelt(value)}
        </td>
        <td>
          <IconButton
            icon="pencil"
            label={`More settings of field ${number}`}
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          />
        </td>
        <td>
          <IconButton icon="remove" label={`Remove field ${number}`} onClick={() => edit([{ op: "remove", path }])} />
        </td>
      </tr>
      {isOpen && (
        <tr class="more">
          <td colSpan={COLUMNS.length + 3}>
            <Form path={path} keys={[...computed, ...OTHER_KEYS]} />
          </td>
        </tr>
      )}
    </>
  );
}

export function HeaderTable({ header, index }: { header: JsonTable; index: number }) {
  const values = useStore(previews).preview?.headerValues ?? [];
  const pickedValue = (field: JsonTable) =>
    values.find((picked) => picked.header === header.name && picked.field === field.name)?.value ?? "";
  return (
    <div class="scroller">
      <table class="editable header-fields">
        <thead>
          <tr>
            {COLUMNS.map(({ name, label }) => (
              <th key={name} class={`key-${name}`}>
                {label}
              </th>
            ))}
            <th class="key-value">Value</th>
            <td class="button" />
            <td class="button" />
          </tr>
        </thead>
        <tbody>
          {tablesAt(header, ["fields"]).map((field, row) => (
            <FieldRows key={row} path={["header", index, "fields", row]} number={row + 1} value={pickedValue(field)} />
          ))}
        </tbody>
      </table>
    </div>
  );
}
