/** The two ends of the flow. */
import { Form } from "../forms/Form";
import { OUTPUT_KEYS, REJECTS_KEYS } from "../keys/output";
import { CleanRows } from "../parts/CleanRows";
import { Problems } from "../parts/Findings";
import { Panel } from "../parts/Panel";
import { Previewed } from "../parts/Previewed";

export function CleanPreview() {
  return (
    <Panel title="Clean records">
      <Previewed results>{({ tables, repairs }) => <CleanRows tables={tables} repairs={repairs} />}</Previewed>
    </Panel>
  );
}

export function Clean() {
  return (
    <>
      <Panel
        title="Output"
        note="Written when the saved job runs. To download the data now, use Test."
        class="padded fit"
      >
        <Form path={["output"]} keys={OUTPUT_KEYS} />
      </Panel>
      <CleanPreview />
    </>
  );
}

export function Rejected() {
  return (
    <>
      <Panel
        title="Reject file"
        note="Records are copied as they stood, to be corrected and read again."
        class="padded fit"
      >
        <Form path={["rejects"]} keys={REJECTS_KEYS} />
      </Panel>
      <Panel title="Problems">
        <Previewed results>
          {({ problems }) => <Problems problems={problems} none="No problems were found." />}
        </Previewed>
      </Panel>
    </>
  );
}
