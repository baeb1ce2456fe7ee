import { MoreSettings, Settings } from "../forms/Form";
import { keysOf } from "../forms/key";
import { TableList } from "../forms/TableList";
import { Panel } from "../parts/Panel";

export function Job() {
  return (
    <Panel title="Name and notes" note="For whoever runs this job next." class="padded">
      <Settings path={[]} keys={keysOf("Job")} />
      <MoreSettings title="Defaults for all fields" path={["defaults"]} keys={keysOf("Defaults")} />
      <MoreSettings title="PGP keys" path={["pgp"]} keys={keysOf("Pgp")} />
      <h3>Notes</h3>
      <TableList path={["notes"]} noun="note" table="Note" />
    </Panel>
  );
}
