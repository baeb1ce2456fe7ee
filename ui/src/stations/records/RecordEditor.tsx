import type { JsonTable } from "../../api/types";
import { isShown } from "../../forms/applying";
import { MoreSettings, Settings } from "../../forms/Form";
import { keyOf, keysOf } from "../../forms/key";
import { TableList } from "../../forms/TableList";
import { addFields, removeRecord } from "../../job/adding";
import { formatOf, isTable, put, tablesAt } from "../../job/tree";
import { Button, IconButton } from "../../parts/Button";
import { Empty, Panel } from "../../parts/Panel";
import { edit, editor } from "../../state/editor";
import { previews } from "../../state/preview";
import { useStore } from "../../state/store";
import { chooseField } from "../../state/view";
import { AddFields } from "../AddFields";
import { blankWhen, recordKeys } from "./recordKeys";

const WRITING = keyOf("Record", "write");

export function RecordEditor({ record }: { record: number }) {
  const { job } = useStore(editor);
  const path = ["record", record];
  const isFixed = formatOf(job) === "fixed";
  const records = tablesAt(job, ["record"]);
  if (!records[record]) {
    return (
      <Panel title="Field" class="inspector">
        <Empty>
          {isFixed
            ? "Click between two columns above to make the first fields."
            : "Pick something above to make the first fields."}
        </Empty>
      </Panel>
    );
  }
  const { when } = records[record];
  const add = (field: JsonTable) => {
    edit(addFields(job, path, [field]));
    chooseField(tablesAt(job, [...path, "fields"]).length);
  };
  const remove = () => edit(removeRecord(job, record, previews.now.preview?.found));
  return (
    <Panel
      title="Record type"
      class="padded inspector"
      tools={<IconButton icon="remove" label="Remove this record type" onClick={remove} />}
    >
      <Settings key={record} path={path} keys={recordKeys(job, record)} />
      {isShown(WRITING, job, path) && (
        <MoreSettings title={WRITING.label} path={[...path, "write"]} keys={keysOf("RecordWriting")} />
      )}
      {Array.isArray(when) && (
        <>
          <h3>Takes the records that pass all these tests</h3>
          <TableList path={[...path, "when"]} noun="test" table="When" blank={blankWhen(job)} />
        </>
      )}
      <div class="chips">
        <AddFields hasWidths={isFixed} onAdd={add} />
        {isTable(when) && (
          <Button icon="add" onClick={() => edit([put([...path, "when"], [when, blankWhen(job) ?? {}])])}>
            Add a test
          </Button>
        )}
      </div>
    </Panel>
  );
}
