import { Button } from "../../parts/Button";
import { count, size } from "../../parts/words";
import { useStore } from "../../state/store";
import { cancelTest, testing } from "../../state/testing";

/** How far the test that is running has come. */
export function Progress() {
  const test = useStore(testing).latest?.test;
  if (test?.state !== "running") return <p>Starting the test…</p>;
  return (
    <>
      <progress aria-label="Progress" max={test.size} value={test.done} />
      <p>
        {count(test.read, "record")} so far, {size(test.done)} of {size(test.size)}
      </p>
      <Button onClick={() => cancelTest(test)}>Cancel</Button>
    </>
  );
}
