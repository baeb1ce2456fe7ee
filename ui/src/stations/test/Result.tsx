import type { Table, TestResult } from "../../api/types";
import { valueAt } from "../../job/tree";
import { Button } from "../../parts/Button";
import { CleanRows } from "../../parts/CleanRows";
import { Empty, Panel } from "../../parts/Panel";
import { Problems, Repairs } from "../../parts/Problems";
import { SheetButtons } from "../../parts/SheetButtons";
import { count, NOTHING_DELIVERED, number } from "../../parts/words";
import { editor } from "../../state/editor";
import { notices } from "../../state/notices";
import { useStore } from "../../state/store";
import { downloadClean, downloadRejects, downloadSheet, type Trial, testing } from "../../state/testing";
import { Corrected } from "./Corrected";
import { Corrector } from "./Corrector";
import { FieldCounts } from "./FieldCounts";
import { Summary } from "./Summary";

const FORMATS = { csv: "CSV", xlsx: "Excel", parquet: "Parquet" };

const part = (shown: number, all: number) => shown < all && `The first ${number(shown)}`;

/** What to say where no problem can be listed. */
function withoutProblems({ report: { rejected, discarded }, stop }: TestResult): string {
  if (rejected || discarded) return `${count(Math.max(rejected, discarded), "record")} went with the file as a whole.`;
  return stop ? "The test stopped before it rejected anything." : "Nothing was rejected.";
}

export function Result({ trial, result }: { trial: Trial; result: TestResult }) {
  const { latest, isStarting } = useStore(testing);
  const { busy } = useStore(notices);
  const hasLayout = valueAt(useStore(editor).job, ["output", "layout"]) !== undefined;
  const { test } = trial;
  const { report, stop, tables, repairs, rejects, fields } = result;
  const isLatest = latest?.test.id === test.id && !isStarting;
  const canDownload = isLatest && !busy.length;
  const downloadButton = (label: string, get: () => Promise<void>) => (
    <Button key={label} icon="download" aria-disabled={!canDownload} onClick={() => canDownload && get()}>
      {label}
    </Button>
  );
  const downloads = ({ record }: Table) => (
    <footer class="chips">
      {Object.entries(hasLayout ? { fixed: "The written file" } : FORMATS).map(([format, label]) =>
        downloadButton(label, () => downloadClean(test, format === "xlsx" ? { format } : { format, record })),
      )}
    </footer>
  );
  const rowsShown = tables.reduce((sum, { rows }) => sum + rows.length, 0);
  const hint = rejects.some(({ target }) => target) && "Type over a value, then press Enter.";
  return (
    <>
      <Summary trial={trial} result={result} isLatest={isLatest} />
      <Panel title="Clean" note={!stop && part(rowsShown, report.clean)}>
        {stop ? <Empty>{NOTHING_DELIVERED}</Empty> : <CleanRows tables={tables} repairs={repairs} footer={downloads} />}
      </Panel>
      <div class="stack">
        <Panel title="Repaired" note={part(repairs.length, report.repaired)}>
          <Repairs repairs={repairs} />
        </Panel>
        <FieldCounts fields={fields} />
      </div>
      <div class="stack">
        <Panel
          title="Rejected"
          note={rejects.length < report.rejected ? `${count(rejects.length, "problem")} shown` : hint}
        >
          <Problems
            problems={rejects}
            none={withoutProblems(result)}
            footer={(problem) =>
              problem.target && <Corrector file={trial.file} problem={problem} target={problem.target} />
            }
          />
          {result.hasRejectFile && (
            <footer class="chips">
              {downloadButton("Rejects and reasons", () => downloadRejects(test))}
              <SheetButtons isReady={canDownload} get={(format) => downloadSheet(test, format)} />
            </footer>
          )}
        </Panel>
        <Corrected trial={trial} outcomes={result.corrections} />
      </div>
    </>
  );
}
