import { Form } from "../forms/Form";
import { Items } from "../forms/Items";
import { NOTE_KEYS } from "../keys/output";
import { Panel } from "../parts/Panel";

export function Job() {
  return (
    <Panel title="Name and notes" note="For whoever runs this job next." class="padded">
      <Form path={[]} keys={[{ name: "name", label: "Job name", unset: "Untitled job", wide: true }]} />
      <h3>Notes</h3>
      <Items path={["notes"]} noun="note" keys={NOTE_KEYS} blank={{ title: "", text: "" }} />
    </Panel>
  );
}
