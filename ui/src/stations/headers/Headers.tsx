import type { JsonTable, Operation, Preview, Text } from "../../api/types";
import { Entry, Settings } from "../../forms/Form";
import { keyOf, keysOf } from "../../forms/key";
import { append, fieldName, freeName, put, tablesAt, valueAt } from "../../job/tree";
import { Button, IconButton } from "../../parts/Button";
import { Empty, Panel } from "../../parts/Panel";
import { Previewed } from "../../parts/Previewed";
import { hue, Tabs } from "../../parts/Tabs";
import { count } from "../../parts/words";
import { edit, editor } from "../../state/editor";
import { useStore } from "../../state/store";
import { view, within } from "../../state/view";
import type { Stretch } from "../../text/geometry";
import { type Shade, TextView } from "../../text/TextView";
import { HeaderTable } from "./HeaderTable";

const HINT = "Drag over a value to make a header field of it.";
/** The name has its box beside the title. */
const OTHER_KEYS = keysOf("Header").filter(({ name }) => name !== "name");

function addField(header: number, line: number, start: number, width: number): void {
  const { job } = editor.now;
  const list = ["header", header, "fields"];
  const fields = tablesAt(job, list);
  const field = { name: freeName(`value_${fields.length + 1}`, fields), line, start, width };
  const operations: Operation[] = valueAt(job, ["header", header]) ? [] : [append(job, ["header"], { name: "header" })];
  edit([...operations, append(job, list, field)]);
}

/** The number of the last line that is not blank, which negative lines count back from; NaN if it is not shown. */
const endOf = ({ lines, more }: Text): number =>
  more ? Number.NaN : lines.findLastIndex(({ text }) => text.trim()) + 1;

function shadesOf(job: JsonTable, { headers, prepared }: Preview): Shade[] {
  return headers.flatMap(({ fields }, header) =>
    fields.flatMap(({ path, start, width }) => {
      const line = Number(valueAt(job, [...path, "line"]));
      const row = line > 0 ? line - 1 : endOf(prepared) + line;
      return start && width && row >= 0
        ? [{ row, from: start - 1, to: start - 1 + width, look: `picked ${hue(header)}` }]
        : [];
    }),
  );
}

export function Headers() {
  const { job } = useStore(editor);
  const headers = tablesAt(job, ["header"]);
  const chosen = within(useStore(view).header, headers);
  const skipped = Number(valueAt(job, ["input", "header_lines"]) ?? 0);
  const dropped = Number(valueAt(job, ["input", "footer_lines"]) ?? 0);
  const lines = headers.flatMap((header) => tablesAt(header, ["fields"]).map(({ line }) => Number(line) || 0));
  const lastLine = Math.max(0, ...lines);
  const fromEnd = -Math.min(0, ...lines);

  const pick = (text: Text, { row, from, to }: Stretch) => {
    const line = (row ?? 0) + 1;
    const end = endOf(text);
    const isLate =
      line <= end &&
      (text.lines[line - 1]?.role === "footer" || (line === end && line > Math.max(skipped, lastLine) + 1));
    if (from !== to) addField(chosen, isLate ? line - end - 1 : line, Math.min(from, to) + 1, Math.abs(to - from));
  };
  const addHeader = () => {
    edit([append(job, ["header"], { name: freeName("header", headers), fields: [] })]);
    view.set({ header: headers.length });
  };
  const skip = (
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
              shades={shadesOf(job, preview)}
              pointer={{ label: HINT, onPoint: (stretch) => pick(preview.prepared, stretch) }}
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
              <Button icon="add" onClick={() => addField(chosen, 1, 1, 8)}>
                Add a field
              </Button>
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
