import { Button } from "../../parts/Button";
import { Empty, Panel } from "../../parts/Panel";
import { editor } from "../../state/editor";
import { files } from "../../state/files";
import { useStore } from "../../state/store";
import { isCurrent, runTest, testing } from "../../state/testing";
import { trying } from "../../state/trying";
import { Progress } from "./Progress";
import { Result } from "./Result";

export function Test() {
  const { latest, done, isStarting } = useStore(testing);
  useStore(trying);
  const canRun = [useStore(editor).error === null, useStore(files).file !== null].every(Boolean);
  if (isCurrent(done) && done.test.result) return <Result trial={done} result={done.test.result} />;
  const isOutdated = latest !== null && !isCurrent(latest);
  const idle = latest?.test.state === "cancelled" ? "The test was cancelled." : "A test reads the whole file.";
  return (
    <Panel title="Test">
      <Empty>
        {isStarting || (latest?.test.state === "running" && !isOutdated) ? (
          <Progress />
        ) : (
          <>
            <p>{isOutdated ? "The job or the file has changed since the last test." : idle}</p>
            <Button disabled={!canRun} onClick={runTest}>
              Run it again
            </Button>
          </>
        )}
      </Empty>
    </Panel>
  );
}
