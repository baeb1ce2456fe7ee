import type { TestResult } from "../../api/types";
import { Empty, Panel } from "../../parts/Panel";
import { number } from "../../parts/words";

export function FieldCounts({ fields }: { fields: TestResult["fields"] }) {
  const several = new Set(fields.map(({ record }) => record)).size > 1;
  return (
    <Panel title="By field">
      {fields.length ? (
        <section class="scroller" tabIndex={0} aria-label="Counts by field">
          <table class="counts">
            <thead>
              <tr>
                <th>Field</th>
                <th>Problems</th>
                <th>Repairs</th>
              </tr>
            </thead>
            <tbody>
              {fields.map(({ record, field, problems, repairs }, index) => (
                <tr key={index}>
                  <th scope="row">
                    {field ?? "Whole line"} {several && <small>{record}</small>}
                  </th>
                  <td>{number(problems)}</td>
                  <td>{number(repairs)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </section>
      ) : (
        <Empty>No field had a problem.</Empty>
      )}
    </Panel>
  );
}
