import type { JsonTable, Line, Preview } from "../../api/types";
import { Form, MoreSettings } from "../../forms/Form";
import { keyOf, keysOf, leading } from "../../forms/key";
import { fieldName, formatOf, put, tablesAt } from "../../job/tree";
import { Button, IconButton } from "../../parts/Button";
import { Panel } from "../../parts/Panel";
import { edit, editor } from "../../state/editor";
import { previews } from "../../state/preview";
import { useStore } from "../../state/store";
import { view } from "../../state/view";
import { columnsOf } from "../../text/columns";
import { cut, linesOf } from "./cutting";
import { DATE_FORMATS } from "./dateFormats";

const MAIN_KEYS = keysOf("Field", "main");
const POSITION_KEYS = leading(keysOf("Field", "position"), "start");
const RARE_KEYS = keysOf("Field", "more");

/** The usual formats of the field's type that are shaped like its cells; all of them where the cells are not known. */
function likelyFormats(field: JsonTable, preview: Preview | null, record: number, index: number): string[] {
  const formats = DATE_FORMATS[String(field.type)] ?? [];
  const { start, width } = preview?.records[record]?.fields[index] ?? {};
  if (!preview || !start || !width) return formats;
  const shape = (text: string) => text.trim().replace(/[\p{L}\p{N}]/gu, "9");
  const cell = (line: Line) =>
    columnsOf(line)
      .slice(start - 1, start - 1 + width)
      .join("");
  const shapes = new Set(
    linesOf(preview, record)
      .slice(0, 20)
      .map((line) => shape(cell(line))),
  );
  return formats.filter((format) => shapes.has(shape(format)));
}

export function FieldEditor({ record, field: index }: { record: number; field: number }) {
  const { job } = useStore(editor);
  const { preview } = useStore(previews);
  const fields = tablesAt(job, ["record", record, "fields"]);
  const field = fields[index] ?? {};
  const path = ["record", record, "fields", index];
  const position = preview?.records[record]?.fields[index];
  const computed: Record<string, number | null | undefined> = { start: position?.start, width: position?.width };
  const positions = POSITION_KEYS.map((key) => ({ ...key, unset: computed[key.name]?.toString() ?? key.unset }));
  const formats = "value" in field ? [] : likelyFormats(field, preview, record, index);

  const step = (by: number) => view.set({ field: (index + by + fields.length) % fields.length });
  const remove = () => {
    // The fields after one that had a position must keep theirs.
    if (formatOf(job) === "fixed" && position?.start)
      cut(record, null, (spans) => spans.filter((span) => span.index !== index));
    else edit([{ op: "remove", path }]);
  };
  const onKeyDown = ({ key, target, shiftKey }: KeyboardEvent) => {
    if (key !== "Enter" || !(target instanceof HTMLInputElement)) return;
    step(shiftKey ? -1 : 1);
    queueMicrotask(() => target.select());
  };
  const tools = (
    <>
      <select
        aria-label="Chosen field"
        value={index}
        onChange={({ currentTarget }) => view.set({ field: currentTarget.selectedIndex })}
      >
        {fields.map((other, number) => (
          <option key={number} value={number}>
            {number + 1}. {fieldName(other)}
          </option>
        ))}
      </select>
      <IconButton icon="previous" label="Previous field" onClick={() => step(-1)} />
      <IconButton icon="next" label="Next field" onClick={() => step(1)} />
      <IconButton icon="remove" label="Remove this field" onClick={remove} />
    </>
  );
  return (
    <Panel title="Field" tools={tools} class="padded inspector">
      <fieldset aria-label="Name and type. Enter goes to the next field." onKeyDown={onKeyDown}>
        <Form path={path} keys={"value" in field ? [...MAIN_KEYS, keyOf("Field", "value")] : MAIN_KEYS} />
      </fieldset>
      {formats.length > 0 && (
        <fieldset class="chips" aria-label="Likely formats">
          {formats.map((format) => (
            <Button
              key={format}
              aria-pressed={format === field.format}
              onClick={() => edit([put([...path, "format"], format)])}
            >
              {format}
            </Button>
          ))}
        </fieldset>
      )}
      <Form path={path} keys={positions} />
      {"fields" in field && (
        <p class="hint">This is a group. Its fields are typed under Cleanse, and placed in the TOML.</p>
      )}
      <MoreSettings path={path} keys={RARE_KEYS} />
    </Panel>
  );
}
