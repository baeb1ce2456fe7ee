import type { Outcome } from "../../api/types";
import { IconButton } from "../../parts/Button";
import { Message } from "../../parts/Message";
import { Panel } from "../../parts/Panel";
import { Change, Whereabouts } from "../../parts/Problems";
import { type Correction, corrections } from "../../state/corrections";
import { useStore } from "../../state/store";
import { correctionsToMake, isSame, type Trial, takeBack } from "../../state/testing";
import { spelt } from "../../text/glyphs";

const VERDICTS: Record<NonNullable<Outcome["verdict"]>, string> = {
  clean: "Now clean",
  filtered: "Now filtered out",
  discarded: "Still discarded",
  rejected: "Still rejected",
  kept: "Kept, and still rejected",
};

/** The corrections that have been typed, latest first, and what has come of each. */
export function Corrected({ trial, outcomes }: { trial: Trial; outcomes: Outcome[] }) {
  const { list } = useStore(corrections);
  if (!list.length) return null;
  const wanted = correctionsToMake();
  const item = (correction: Correction, index: number) => {
    const { problem, target, text, file, refusal } = correction;
    const isWanted = wanted.includes(correction);
    const outcome = isWanted ? outcomes[trial.corrections.findIndex((made) => isSame(made, correction))] : undefined;
    const verdict = outcome && (outcome.verdict ? VERDICTS[outcome.verdict] : "No verdict");
    const why = file === trial.file ? refusal?.why : "the file has changed since";
    const { isSensitive } = target.cell ?? target;
    const value = isSensitive ? null : outcome?.value;
    return (
      <li key={index} class="explanation">
        <Whereabouts of={target.cell ? problem : { ...problem, field: null }}>
          <span class={`badge ${outcome?.verdict ?? ""}`}>{isWanted ? (verdict ?? "Not tried yet") : "Not made"}</span>
          <IconButton icon="undo" label={`Take back correction ${index + 1}`} onClick={() => takeBack(correction)} />
        </Whereabouts>
        {isSensitive ? (
          <p class="change">
            <del>{spelt((target.cell ? problem.value : problem.text) ?? "")}</del> → <i>retyped</i>
          </p>
        ) : (
          <Change from={target.cell ? target.cell.text || problem.value : problem.text} to={text} />
        )}
        {value != null && value !== text && <p>It is read as {spelt(value) || "empty"}.</p>}
        {!isWanted && why && (
          <p class="error-text">
            <Message text={why} />
          </p>
        )}
      </li>
    );
  };
  return (
    <Panel title="Corrected" note="In the downloads, not in your file." class="fit corrected">
      <ul class="scroller record-list" tabIndex={0} aria-label="Corrections">
        {list.map(item).reverse()}
      </ul>
    </Panel>
  );
}
