import type { JsonTable } from "../../api/types";
import { Settings } from "../../forms/Form";
import { addFields } from "../../job/offers";
import { formatOf, tablesAt } from "../../job/tree";
import { Button, IconButton } from "../../parts/Button";
import { Empty, Panel } from "../../parts/Panel";
import { edit, editor } from "../../state/editor";
import { useStore } from "../../state/store";
import { view } from "../../state/view";
import { recordKeys } from "./recordKeys";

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
  const add = (field: JsonTable) => {
    edit(addFields(job, record, [field]));
    view.set({ field: tablesAt(job, [...path, "fields"]).length });
  };
  const remove = () => edit([{ op: "remove", path: records.length > 1 ? path : ["record"] }]);
  return (
    <Panel
      title="Record type"
      class="padded inspector"
      tools={<IconButton icon="remove" label="Remove this record type" onClick={remove} />}
    >
      <Settings key={record} path={path} keys={recordKeys(job, record)} />
      <div class="chips">
        <Button icon="add" onClick={() => add(isFixed ? { name: "field", width: 1 } : { name: "field" })}>
          Field
        </Button>
        <Button icon="add" onClick={() => add({ name: "computed", value: "_line" })}>
          Computed field
        </Button>
      </div>
    </Panel>
  );
}
