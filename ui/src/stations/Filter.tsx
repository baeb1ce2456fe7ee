import { Form } from "../forms/Form";
import { keyOf } from "../forms/key";
import { recordName, tablesAt } from "../job/tree";
import { Panel } from "../parts/Panel";
import { editor } from "../state/editor";
import { useStore } from "../state/store";
import { CleanPreview } from "./Paths";

export function Filter() {
  const { job } = useStore(editor);
  return (
    <>
      <Panel title="Filter" note="What a filter leaves out is counted, but not rejected." class="padded fit">
        {tablesAt(job, ["record"]).map((record, index) => (
          <Form
            key={index}
            path={["record", index]}
            keys={[{ ...keyOf("Record", "filter"), label: `Keep each ${recordName(record)} where` }]}
          />
        ))}
        {"header" in job && <Form path={["input"]} keys={[keyOf("Input", "filter")]} />}
        <p class="hint">
          Write a condition as in SQL: <code>amount &gt; 100</code>, <code>country IN ('GB', 'IE')</code>,{" "}
          <code>due &gt;= DATE '2025-01-01' AND payee IS NOT NULL</code>.
        </p>
      </Panel>
      <CleanPreview />
    </>
  );
}
