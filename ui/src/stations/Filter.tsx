import { Form } from "../forms/Form";
import { recordName, tablesAt } from "../job/tree";
import { filterKey } from "../keys/record";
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
            keys={[filterKey(`Keep each ${recordName(record)} where`, "Always")]}
          />
        ))}
        {"header" in job && (
          <Form path={["input"]} keys={[filterKey("Read a file only if its headers say", "Always")]} />
        )}
        <p class="hint">
          Write a condition as in SQL: <code>amount &gt; 100</code>, <code>country IN ('GB', 'IE')</code>,{" "}
          <code>due &gt;= DATE '2025-01-01' AND payee IS NOT NULL</code>.
        </p>
      </Panel>
      <CleanPreview />
    </>
  );
}
