import { api } from "../../api/client";
import type { Table, Test, TestResult } from "../../api/types";
import { Button } from "../../parts/Button";
import { CleanRows } from "../../parts/CleanRows";
import { Message } from "../../parts/Message";
import { Empty, Panel } from "../../parts/Panel";
import { Problems, Repairs } from "../../parts/Problems";
import { count, number } from "../../parts/words";
import { attempt, notices } from "../../state/notices";
import { useStore } from "../../state/store";
import { runTest } from "../../state/testing";
import { FieldCounts } from "./FieldCounts";

const FORMATS = { csv: "CSV", xlsx: "Excel", parquet: "Parquet" };

function Download({ label, get }: { label: string; get: () => Promise<void> }) {
  const isBusy = useStore(notices).busy !== null;
  return (
    <Button icon="download" aria-disabled={isBusy} onClick={() => isBusy || attempt("Writing the download…", get)}>
      {label}
    </Button>
  );
}

export function Result({ test, result, isOld }: { test: Test; result: TestResult; isOld: boolean }) {
  const { report, stop, tables, repairs, rejects, fields } = result;
  const figures = {
    read: report.read,
    clean: report.clean,
    repaired: report.repaired,
    rejected: report.rejected,
    filtered: report.filtered,
  };
  const part = (shown: number, all: number) => shown < all && `The first ${number(shown)}`;
  const downloads = ({ record }: Table) => (
    <footer class="chips">
      {Object.entries(FORMATS).map(([format, label]) => (
        <Download
          key={format}
          label={label}
          get={() => api.downloadClean(test.id, format === "xlsx" ? { format } : { format, record })}
        />
      ))}
    </footer>
  );
  return (
    <>
      <section class="summary" aria-label="Summary">
        <dl>
          {Object.entries(figures).map(([name, value]) => (
            <div key={name} class={value ? name : undefined}>
              <dt>{name}</dt>
              <dd>{number(value)}</dd>
            </div>
          ))}
        </dl>
        <div role="status">
          {stop ? (
            <p class="error-text">
              <Message text={stop} />
            </p>
          ) : (
            <p>
              Read {count(report.read, "record")} in {Math.max(0.01, test.seconds).toFixed(2)} s.
            </p>
          )}
          {report.warnings.map((warning) => (
            <p key={warning}>
              <Message text={warning} />
            </p>
          ))}
          {isOld && <p class="error-text">The job or the file has changed since.</p>}
        </div>
        {isOld && <Button onClick={runTest}>Run it again</Button>}
      </section>
      <Panel
        title="Clean"
        note={
          !stop &&
          part(
            tables.reduce((sum, { rows }) => sum + rows.length, 0),
            report.clean,
          )
        }
      >
        {stop ? (
          <Empty>A run that stops delivers nothing.</Empty>
        ) : (
          <CleanRows tables={tables} repairs={repairs} footer={downloads} />
        )}
      </Panel>
      <div class="stack">
        <Panel title="Repaired" note={part(repairs.length, report.repaired)}>
          <Repairs repairs={repairs} />
        </Panel>
        <FieldCounts fields={fields} />
      </div>
      <Panel title="Rejected" note={rejects.length < report.rejected && `${count(rejects.length, "problem")} shown`}>
        <Problems problems={rejects} none="Nothing was rejected." />
        {report.rejected > 0 && (
          <footer class="chips">
            <Download label="Reject file" get={() => api.downloadRejects(test.id)} />
          </footer>
        )}
      </Panel>
    </>
  );
}
