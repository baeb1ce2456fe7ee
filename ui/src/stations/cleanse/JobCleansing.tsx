import { Entry, Form } from "../../forms/Form";
import { Items } from "../../forms/Items";
import { formatOf } from "../../job/tree";
import { cleanseKeys, ERROR_ROWS, TOTAL_KEYS } from "../../keys/cleanse";
import { Panel } from "../../parts/Panel";
import { editor } from "../../state/editor";
import { useStore } from "../../state/store";

export function JobCleansing() {
  const { job } = useStore(editor);
  const rows = ERROR_ROWS.filter(({ name }) => name !== "envelope" || ["x12", "edifact"].includes(formatOf(job)));
  return (
    <Panel title="Whole job" note="Choose a field to restrict or repair it." class="padded whole-job">
      <Form path={["cleanse"]} keys={cleanseKeys(job)} />
      <table class="editable">
        <thead>
          <tr>
            <th>Error in reading</th>
            {rows[0]?.keys.map(({ label }) => (
              <th key={label}>{label}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ name, title, keys }) => (
            <tr key={name}>
              <th scope="row">{title}</th>
              {keys.map((key) => (
                <td key={key.name}>
                  <Entry of={key} path={["errors", name]} cell={`${title}: ${key.label}`} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <h3>Control totals</h3>
      <Items path={["total"]} noun="total" keys={TOTAL_KEYS} blank={{ stated: "" }} />
    </Panel>
  );
}
