import type { FieldPosition, JsonTable, KeyPath, Line, Preview } from "../../api/types";
import { Form, MoreSettings } from "../../forms/Form";
import { EXPRESSION_KEY, keysOf, leading } from "../../forms/key";
import { addFields } from "../../job/adding";
import { positionAt } from "../../job/removal";
import { headingOf } from "../../job/source";
import { fieldName, formatOf, hasHeadings, put, startsWith, tableAt, tablesAt } from "../../job/tree";
import { Button, IconButton } from "../../parts/Button";
import { Panel } from "../../parts/Panel";
import { edit, editor } from "../../state/editor";
import { previews } from "../../state/preview";
import { useStore } from "../../state/store";
import { chooseField, view } from "../../state/view";
import { columnsOf } from "../../text/columns";
import { AddFields } from "../AddFields";
import { removeOrIgnore } from "../removing";
import { linesOf, longest } from "./cutting";
import { DATE_FORMATS } from "./dateFormats";

const MAIN_KEYS = keysOf("Field", "main");
const POSITION_KEYS = leading(keysOf("Field", "position"), "start");
const RARE_KEYS = keysOf("Field", "more");

/** The usual formats of the field's type that are shaped like its cells; all of them where the cells are not known. */
function likelyFormats(field: JsonTable, preview: Preview | null, record: number, position?: FieldPosition): string[] {
  const formats = DATE_FORMATS[String(field.type)] ?? [];
  const { start, width } = position ?? {};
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

/** How many cells or columns the records of a type have, as far as the preview shows any. */
const extentOf = (preview: Preview, record: number): number | undefined =>
  (preview.found?.kind === "headings" ? preview.found.headings.length : longest(linesOf(preview, record))) || undefined;

/** The way to each field and to each inside a group, in the order of the job. */
const waysUnder = (holder: JsonTable): number[][] =>
  tablesAt(holder, ["fields"]).flatMap((field, index) => [[index], ...waysUnder(field).map((way) => [index, ...way])]);

export function FieldEditor({ record, field: outer }: { record: number; field: number }) {
  const { job, positions } = useStore(editor);
  const { preview } = useStore(previews);
  const { inner } = useStore(view);
  const ways = waysUnder(tableAt(job, ["record", record]));
  const pathOf = (way: number[]): KeyPath => ["record", record, ...way.flatMap((step) => ["fields", step])];
  const index = ways.findLastIndex((way) => startsWith([outer, ...inner], way));
  const way = ways[index] ?? [outer];
  const path = pathOf(way);
  const field = tableAt(job, path);
  const position = positionAt(positions, path);
  const computed: Record<string, number | null | undefined> = { start: position?.start, width: position?.width };
  const positionKeys = POSITION_KEYS.map((key) => ({
    ...key,
    unset: computed[key.name]?.toString() ?? key.unset,
    hint: Array.isArray(field[key.name]) ? "One on each line." : key.hint,
  }));
  const heading = hasHeadings(job) && !("value" in field || "fields" in field) && headingOf(job, path);
  const formats = "value" in field ? [] : likelyFormats(field, preview, record, way.length > 1 ? undefined : position);

  const choose = ([first = 0, ...rest]: number[] = []) => chooseField(first, rest);
  const step = (by: number) => choose(ways[(index + by + ways.length) % ways.length]);
  const remove = () => removeOrIgnore(path, preview ? extentOf(preview, record) : undefined);
  const addInside = (added: JsonTable) => {
    edit(addFields(job, path, [added]));
    choose([...way, tablesAt(field, ["fields"]).length]);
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
        onChange={({ currentTarget }) => choose(ways[currentTarget.selectedIndex])}
      >
        {ways.map((other, number) => (
          <option key={number} value={number}>
            {other.map((step) => step + 1).join(".")}. {fieldName(tableAt(job, pathOf(other)))}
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
        <Form path={path} keys={"value" in field ? [...MAIN_KEYS, EXPRESSION_KEY] : MAIN_KEYS} />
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
      <Form path={path} keys={positionKeys} />
      {heading && typeof heading === "string" && (
        <div class="chips">
          <Button icon="add" onClick={() => edit([put([...path, "column"], [heading])])}>
            Allow other headings
          </Button>
        </div>
      )}
      {"fields" in field && (
        <>
          <p class="hint">This is a group. Its fields follow it in the list above, and count from its start.</p>
          <div class="chips">
            <AddFields hasWidths={formatOf(job) === "fixed"} holder="this group" onAdd={addInside} />
          </div>
        </>
      )}
      <MoreSettings path={path} keys={RARE_KEYS} />
    </Panel>
  );
}
