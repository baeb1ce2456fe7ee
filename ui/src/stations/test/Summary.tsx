import type { TestResult } from "../../api/types";
import { Button } from "../../parts/Button";
import { Message } from "../../parts/Message";
import { count, number, skipped } from "../../parts/words";
import { useStore } from "../../state/store";
import { runTest, type Trial, testing } from "../../state/testing";
import { CheckCommand } from "./CheckCommand";
import { Progress } from "./Progress";

interface Props {
  trial: Trial;
  result: TestResult;
  /** Whether no other test has been begun since. */
  isLatest: boolean;
}

export function Summary({ trial, result: { report, stop }, isLatest }: Props) {
  const { latest, isStarting, download } = useStore(testing);
  const { test } = trial;
  const { read, clean, discarded, filtered, rejected, repaired } = report;
  const figures = { read, clean: stop ? null : clean, discarded, filtered, rejected, repaired };
  const seconds = Math.max(0.01, test.seconds).toFixed(2);
  return (
    <section class="summary" aria-label="Summary" aria-busy={!isLatest}>
      <dl>
        {Object.entries(figures).map(([name, value]) => (
          <div key={name} class={value ? name : undefined}>
            <dt>{name}</dt>
            <dd>{value === null ? "–" : number(value)}</dd>
          </div>
        ))}
      </dl>
      <div role="status">
        <p class={stop ? "error-text" : undefined}>
          <Message text={stop ?? `Read ${count(read, "record")} in ${seconds} s.`} />
        </p>
        {[...(report.filtered_files ?? []).map(skipped), ...report.warnings].map((warning) => (
          <p key={warning}>
            <Message text={warning} />
          </p>
        ))}
        <CheckCommand trial={trial} />
      </div>
      {isStarting || latest?.test.state === "running" ? (
        <Progress />
      ) : download ? (
        <>
          <progress aria-label="Download" max={test.size} value={download.done} />
          <Button aria-label="Cancel the download" onClick={download.cancel}>
            Cancel
          </Button>
        </>
      ) : (
        <>
          {!isLatest && <p class="error-text">The last test did not end, so these figures may lack corrections.</p>}
          <Button onClick={runTest}>Run it again</Button>
        </>
      )}
    </section>
  );
}
