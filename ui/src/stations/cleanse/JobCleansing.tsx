import type { JsonTable } from "../../api/types";
import { applies } from "../../forms/applying";
import { labelOf } from "../../forms/declared";
import { Entry, Settings } from "../../forms/Form";
import { adjusted, type Key, keyOf, keysOf } from "../../forms/key";
import { TableList } from "../../forms/TableList";
import { recordName, tablesAt, valueAt } from "../../job/tree";
import { Panel } from "../../parts/Panel";
import { editor } from "../../state/editor";
import { useStore } from "../../state/store";
import { Lists } from "./Lists";
import { Parameters } from "./Parameters";

/** A `document` may also be any of the job's record types. */
function cleanseKeys(job: JsonTable): Key[] {
  const declared = keyOf("Cleanse", "document").choices ?? [];
  const recordTypes = tablesAt(job, ["record"])
    .map(recordName)
    .filter((name) => !declared.some(({ value }) => value === name))
    .map((name) => ({ value: name, label: `Each ${name}, with all under it` }));
  return adjusted(keysOf("Cleanse"), { document: { choices: [...declared, ...recordTypes] } });
}

/** The keys of one kind of error, with that error's own default action. */
function errorKeys(error: Key): Key[] {
  const usual = error.unset ?? labelOf("OnError", "action", String(valueAt(error.default, ["action"])));
  const label = `Default: ${usual.toLowerCase()}`;
  const choices = keyOf("OnError", "action").choices?.map((choice) => (choice.value ? choice : { ...choice, label }));
  return adjusted(keysOf("OnError"), { action: { choices } });
}

export function JobCleansing() {
  const { job } = useStore(editor);
  const errors = keysOf("Errors").filter((error) => applies(error, job, ["errors"]));
  return (
    <Panel title="Whole job" note="Choose a field to restrict or repair it." class="padded whole-job">
      <Settings path={["cleanse"]} keys={cleanseKeys(job)} />
      <table class="editable">
        <thead>
          <tr>
            <th>Error in reading</th>
            {keysOf("OnError").map(({ label }) => (
              <th key={label}>{label}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {errors.map((error) => (
            <tr key={error.name}>
              <th scope="row" title={error.help}>
                {error.label}
              </th>
              {errorKeys(error).map((key) => (
                <td key={key.name}>
                  <Entry of={key} path={["errors", error.name]} cell={`${error.label}: ${key.label}`} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <h3>Control totals</h3>
      <TableList path={["total"]} noun="total" table="Total" />
      <h3>Reference lists</h3>
      <Lists />
      <h3>Parameters</h3>
      <Parameters />
    </Panel>
  );
}
