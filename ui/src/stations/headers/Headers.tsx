import type { JsonTable, Operation, Preview } from "../../api/types";
import { Entry } from "../../forms/Form";
import { append, fieldName, freeName, put, tablesAt, valueAt } from "../../job/tree";
import { Button, IconButton } from "../../parts/Button";
import { Empty, Panel } from "../../parts/Panel";
import { Previewed } from "../../parts/Previewed";
import { hue, Tabs } from "../../parts/Tabs";
import { edit, editor } from "../../state/editor";
import { useStore } from "../../state/store";
import { view, within } from "../../state/view";
import type { Stretch } from "../../text/geometry";
import { type Shade, TextView } from "../../text/TextView";
import { HeaderTable } from "./HeaderTable";

const HINT = "Drag over a value to make a header field of it.";

function addField(header: number, line: number, start: number, width: number): void {
  const { job } = editor.now;
  const list = ["header", header, "fields"];
  const fields = tablesAt(job, list);
  const field = { name: freeName(`value_${fields.length + 1}`, fields), line, start, width };
  const operations: Operation[] = valueAt(job, ["header", header]) ? [] : [append(job, ["header"], { name: "header" })];
  edit([...operations, append(job, list, field)]);
}

function shadesOf(job: JsonTable, { headers, prepared }: Preview): Shade[] {
  return headers.flatMap(({ fields }, header) =>
    fields.flatMap(({ path, start, width }) => {
      const line = Number(valueAt(job, [...path, "line"]));
      const end = prepared.more ? Number.NaN : prepared.lines.findLastIndex(({ text }) => text.trim()) + 1;
      const row = line > 0 ? line - 1 : end + line;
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
  const lastLine = Math.max(
    0,
    ...headers.flatMap((header) => tablesAt(header, ["fields"]).map(({ line }) => Number(line) || 0)),
  );

  const onPoint = ({ row, from, to }: Stretch) =>
    from !== to && addField(chosen, (row ?? 0) + 1, Math.min(from, to) + 1, Math.abs(to - from));
  const addHeader = () => {
    edit([append(job, ["header"], { name: freeName("header", headers), fields: [] })]);
    view.set({ header: headers.length });
  };
  const skip = lastLine > skipped && (
    <Button onClick={() => edit([put(["input", "header_lines"], lastLine)])}>
      Start the records at line {lastLine + 1}
    </Button>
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
              pointer={{ label: HINT, onPoint }}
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
              <Entry
                key={chosen}
                of={{ name: "name", label: "Name", needed: true }}
                path={["header", chosen]}
                cell="Header name"
              />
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
          <HeaderTable key={chosen} header={headers[chosen]} index={chosen} />
        ) : (
          <Empty>A header holds values that a file states once, such as its date or its sender.</Empty>
        )}
      </Panel>
    </>
  );
}
