import { Button } from "../../parts/Button";
import { Empty, Panel } from "../../parts/Panel";
import { count, size } from "../../parts/words";
import { editor } from "../../state/editor";
import { files } from "../../state/files";
import { useStore } from "../../state/store";
import { cancelTest, runTest, testing } from "../../state/testing";
import { Result } from "./Result";

export function Test() {
  const { test, toml, file } = useStore(testing);
  const isOld = [useStore(editor).toml !== toml, useStore(files).file?.id !== file].includes(true);
  if (test?.result) return <Result test={test} result={test.result} isOld={isOld} />;
  return (
    <Panel title="Test">
      <Empty>
        {test?.state === "running" ? (
          <>
            <progress aria-label="Progress" max={test.size} value={test.done} />
            <p>
              {count(test.read, "record")} so far, {size(test.done)} of {size(test.size)}
            </p>
            <Button onClick={() => cancelTest(test)}>Cancel</Button>
          </>
        ) : (
          <>
            <p>{test ? "The test was cancelled." : "A test reads the whole file."}</p>
            <Button onClick={runTest}>Run it again</Button>
          </>
        )}
      </Empty>
    </Panel>
  );
}
