import { useState } from "preact/hooks";
import type { JsonTable, KeyPath } from "../../api/types";
import { isShown } from "../../forms/applying";
import { Entry, Form, wideLast } from "../../forms/Form";
import { EXPRESSION_KEY, keyOf, keysOf } from "../../forms/key";
import { addFields } from "../../job/adding";
import { tableAt, tablesAt } from "../../job/tree";
import { IconButton } from "../../parts/Button";
import { edit, editor } from "../../state/editor";
import { previews } from "../../state/preview";
import { useStore } from "../../state/store";
import { spelt } from "../../text/glyphs";
import { AddFields } from "../AddFields";
import { removeOrIgnore } from "../removing";

/** The keys that have a column. A field's other keys are in a row that opens under it. */
const COLUMN_NAMES = ["name", "line", "start", "width", "type", "scale", "format", "trim", "trim_start", "trim_end"];
const COLUMNS = COLUMN_NAMES.map((name) => keyOf("Field", name));
const OTHER_KEYS = wideLast(
  keysOf("Field", "main", "position", "more").filter(({ name }) => !COLUMN_NAMES.includes(name)),
);

interface RowProps {
  path: KeyPath;
  /** Such as "2", or "2.1" in a group. */
  number: string;
  /** The values picked, by the names that they have in this field's holder. */
  values: Map<string, string | null>;
}

/** The values of a group's first repetition, by the names that they have in it. */
function valuesIn(group: JsonTable, values: RowProps["values"]): RowProps["values"] {
  const prefix = `${group.name}_${"repeat" in group ? "1_" : ""}`;
  const own = [...values].filter(([name]) => name.startsWith(prefix));
  return new Map(own.map(([name, value]) => [name.slice(prefix.length), value]));
}

function FieldRows({ path, number, values }: RowProps) {
  const { job } = useStore(editor);
  const [isOpen, setOpen] = useState(false);
  const field = tableAt(job, path);
  const value = values.get(String(field.name)) ?? values.get(`${field.name}_1`) ?? "";
  const innerValues = "fields" in field ? valuesIn(field, values) : values;
  const remove = () => removeOrIgnore(path);
  return (
    <>
      <tr class={path.length > 4 ? "inner" : undefined}>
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
          <IconButton icon="remove" label={`Remove field ${number}`} onClick={remove} />
        </td>
      </tr>
      {isOpen && (
        <tr class="more">
          <td colSpan={COLUMNS.length + 3}>
            <Form path={path} keys={[...("value" in field ? [EXPRESSION_KEY] : []), ...OTHER_KEYS]} />
            {"fields" in field && (
              <div class="chips">
                <AddFields
                  hasWidths
                  holder={`field ${number}`}
                  onAdd={(added) => edit(addFields(job, path, [added]))}
                />
              </div>
            )}
          </td>
        </tr>
      )}
      {tablesAt(field, ["fields"]).map((_, row) => (
        <FieldRows key={row} path={[...path, "fields", row]} number={`${number}.${row + 1}`} values={innerValues} />
      ))}
    </>
  );
}

export function HeaderTable({ header, index }: { header: JsonTable; index: number }) {
  const picked = useStore(previews).preview?.headerValues.filter((one) => one.header === header.name);
  const values = new Map(picked?.map(({ field, value }) => [field, value]));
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
          {tablesAt(header, ["fields"]).map((_, row) => (
            <FieldRows key={row} path={["header", index, "fields", row]} number={`${row + 1}`} values={values} />
          ))}
        </tbody>
      </table>
    </div>
  );
}
