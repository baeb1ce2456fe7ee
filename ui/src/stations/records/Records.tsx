import { addFields, addRecord } from "../../job/adding";
import { parentKeyField } from "../../job/offers";
import { formatOf, recordName, tablesAt } from "../../job/tree";
import { Button } from "../../parts/Button";
import { Grid } from "../../parts/Grid";
import { Empty, Panel } from "../../parts/Panel";
import { Previewed } from "../../parts/Previewed";
import { Tabs } from "../../parts/Tabs";
import { edit, editor } from "../../state/editor";
import { previews } from "../../state/preview";
import { useStore } from "../../state/store";
import { chooseField, view, within } from "../../state/view";
import { Cutter } from "./Cutter";
import { FieldEditor } from "./FieldEditor";
import { Offers } from "./Offers";
import { RecordEditor } from "./RecordEditor";
import { blankWhen } from "./recordKeys";

export function Records() {
  const { job } = useStore(editor);
  const wish = useStore(view);
  const records = tablesAt(job, ["record"]);
  const record = within(wish.record, records);
  const fields = tablesAt(job, ["record", record, "fields"]);
  const field = wish.field < 0 || !fields.length ? -1 : within(wish.field, fields);
  const when = blankWhen(job);
  const parentKey = parentKeyField(job, record);
  const shownName = useStore(previews).validNames[record];

  const add = () => {
    edit(addRecord(job, { ...(when && records.length ? { when } : {}), fields: [] }));
    view.set({ record: records.length, field: -1 });
  };
  const chooseColumn = (column: string) => {
    const exact = fields.findIndex(({ name }) => name === column);
    chooseField(exact >= 0 ? exact : fields.findIndex(({ name }) => column.startsWith(`${name}_`)));
  };
  return (
    <>
      <div class="bar">
        <Tabs
          label="Record types"
          names={records.map(recordName)}
          chosen={record}
          onChoose={(next) => view.set({ record: next, field: 0, inner: [] })}
        />
        <Button class="quiet" icon="add" aria-label="Add a record type" onClick={add}>
          Record type
        </Button>
        <span class="spacer" />
        {parentKey && (
          <Button
            class="quiet"
            icon="add"
            title="A column that ties each row to its parent"
            onClick={() => edit(addFields(job, ["record", record], [parentKey]))}
          >
            Parent's key: {String(parentKey.name)}
          </Button>
        )}
        {records[record] && (
          <Button class="quiet" icon="pencil" aria-pressed={field < 0} onClick={() => chooseField(field < 0 ? 0 : -1)}>
            Record settings
          </Button>
        )}
      </div>
      {formatOf(job) === "fixed" ? <Cutter record={record} field={field} /> : <Offers record={record} />}
      <Panel title="Typed rows">
        <Previewed results>
          {({ tables, problems, repairs }) => {
            const table = tables.find((other) => other.record === shownName);
            if (!table) return <Empty>This record type gives no rows of its own.</Empty>;
            const own = problems.filter((problem) => (problem.record ?? table.record) === table.record);
            return (
              <Grid
                table={table}
                problems={own}
                repairs={repairs}
                chosen={fields[field]?.name?.toString()}
                onChoose={chooseColumn}
              />
            );
          }}
        </Previewed>
      </Panel>
      {field < 0 ? <RecordEditor record={record} /> : <FieldEditor record={record} field={field} />}
    </>
  );
}
