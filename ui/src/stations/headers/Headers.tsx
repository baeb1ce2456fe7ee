import type { JsonTable, Operation, Positions } from "../../api/types";
import { Entry, Settings } from "../../forms/Form";
import { keyOf, keysOf } from "../../forms/key";
import { append, fieldName, freeName, put, tablesAt, valueAt } from "../../job/tree";
import { Button, IconButton } from "../../parts/Button";
import { Empty, Panel } from "../../parts/Panel";
import { Previewed } from "../../parts/Previewed";
import { hue, Tabs } from "../../parts/Tabs";
import { count } from "../../parts/words";
import { edit, editor } from "../../state/editor";
import { previews } from "../../state/preview";
import { useStore } from "../../state/store";
import { view, within } from "../../state/view";
import type { Stretch } from "../../text/geometry";
import { type Lines, lastFilledOf } from "../../text/lines";
import { type Shade, TextView } from "../../text/TextView";
import { AddFields } from "../AddFields";
import { HeaderTable } from "./HeaderTable";

const HINT = "Drag over a value to make a header field of it.";
/** The name has its box beside the title. */
const OTHER_KEYS = keysOf("Header").filter(({ name }) => name !== "name");

function addField(header: number, keys: JsonTable): void {
  const { job } = editor.now;
  const list = ["header", header, "fields"];
  const fields = tablesAt(job, list);
  const field = { name: freeName(`value_${fields.length + 1}`, fields), ...keys };
  const operations: Operation[] = valueAt(job, ["header", header]) ? [] : [append(job, ["header"], { name: "header" })];
  edit([...operations, append(job, list, field)]);
}

function shadesOf(headers: JsonTable[], positions: Positions): Shade[] {
  return headers.flatMap((header, index) => {
    let line = 1;
    return tablesAt(header, ["fields"]).flatMap((field, number) => {
      const { start, width } = positions.header[index]?.[number] ?? {};
      line = Number(field.line ?? line);
      const row = line > 0 ? line - 1 : line;
      return start && width && line
        ? [{ row, from: start - 1, to: start - 1 + width, look: `picked ${hue(index)}` }]
        : [];
    });
  });
}

/**
 * A picked line as a field's `line`. Another file has more or fewer records, so it is counted from the nearer end,
 * unless it is among the `top` or `bottom` lines that the job has set apart already.
 */
function countedLine(line: number, lastFilled: number | undefined, top: number, bottom: number): number {
  if (lastFilled === undefined || line > lastFilled || line <= Math.max(1, top)) return line;
  const fromEnd = lastFilled - line + 1;
  const [above, below] = [line - top, fromEnd - bottom];
  // Headers are longer than trailers, as a rule.
  return below <= 0 || below < above || (below === above && fromEnd <= 2) ? -fromEnd : line;
}

export function Headers() {
  const { job, positions } = useStore(editor);
  const headers = tablesAt(job, ["header"]);
  const chosen = within(useStore(view).header, headers);
  const skipped = Number(valueAt(job, ["input", "header_lines"]) ?? 0);
  const dropped = Number(valueAt(job, ["input", "footer_lines"]) ?? 0);
  const lines = headers.flatMap((header) => tablesAt(header, ["fields"]).map(({ line }) => Number(line) || 0));
  const lastLine = Math.max(0, ...lines);
  const fromEnd = -Math.min(0, ...lines);

  const [top, bottom] = [Math.max(skipped, lastLine), Math.max(dropped, fromEnd)];
  const text = useStore(previews).preview?.prepared;
  const leavesRecords = !text || text.more || top + bottom < lastFilledOf(text);

  const pick = ({ row, from, to }: Stretch, { lastFilled }: Lines) => {
    const line = countedLine((row ?? 0) + 1, lastFilled, top, bottom);
    if (from !== to) addField(chosen, { line, start: Math.min(from, to) + 1, width: Math.abs(to - from) });
  };
  const addHeader = () => {
    edit([append(job, ["header"], { name: freeName("header", headers), fields: [] })]);
    view.set({ header: headers.length });
  };
  const skip = leavesRecords && (
    <>
      {lastLine > skipped && (
        <Button onClick={() => edit([put(["input", "header_lines"], lastLine)])}>
          Start the records at line {lastLine + 1}
        </Button>
      )}
      {fromEnd > dropped && (
        <Button onClick={() => edit([put(["input", "footer_lines"], fromEnd)])}>
          End the records {count(fromEnd, "line")} early
        </Button>
      )}
    </>
  );
  return (
    <>
      <div class="bar">
        <Tabs
          label="Headers"
          names={headers.map(fieldName)}
          chosen={chosen}
          onChoose={(header) => view.set({ header })}
        />
        <Button class="quiet" icon="add" onClick={addHeader}>
          Add a header
        </Button>
      </div>
      <Panel title="Text" note={HINT} tools={skip}>
        <Previewed>
          {(preview) => (
            <TextView
              label="Text to pick from"
              text={preview.prepared}
              shades={shadesOf(headers, positions)}
              pointer={{ label: HINT, onPoint: pick }}
              lineLook={({ role }) => `role-${role}`}
            />
          )}
        </Previewed>
      </Panel>
      <Panel
        title="Header fields"
        note="A negative line counts from the end."
        tools={
          headers[chosen] && (
            <>
              <small aria-hidden="true">Header name</small>
              <Entry key={chosen} of={keyOf("Header", "name")} path={["header", chosen]} cell="Header name" />
              <AddFields
                onAdd={({ name: _, ...keys }) =>
                  addField(chosen, "value" in keys ? keys : { line: 1, start: 1, ...keys })
                }
                hasWidths
              />
              <IconButton
                icon="remove"
                label="Remove this header"
                onClick={() => edit([{ op: "remove", path: headers.length > 1 ? ["header", chosen] : ["header"] }])}
              />
            </>
          )
        }
      >
        {headers[chosen] ? (
          <>
            <Settings path={["header", chosen]} keys={OTHER_KEYS} />
            <HeaderTable key={chosen} header={headers[chosen]} index={chosen} />
          </>
        ) : (
          <Empty>A header holds values that a file states once, such as its date or its sender.</Empty>
        )}
      </Panel>
    </>
  );
}
