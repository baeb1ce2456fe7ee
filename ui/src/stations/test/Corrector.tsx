import { useState } from "preact/hooks";
import type { FileId, Problem, Target } from "../../api/types";
import { Button } from "../../parts/Button";
import { correct } from "../../state/testing";

interface Props {
  file: FileId;
  problem: Problem;
  target: Target;
}

/** A box goes once its record is clean, so the focus must leave it: for the next box, or else for their list. */
function moveOn(box: HTMLInputElement): void {
  const next = box.closest("li")?.nextElementSibling?.querySelector("input");
  (next ?? box.closest("ul"))?.focus();
}

/** The box in which a bad cell, or its whole line, is typed anew. */
export function Corrector({ file, problem, target }: Props) {
  const [wantsLine, setWantsLine] = useState(false);
  /** What is being typed. */
  const [draft, setDraft] = useState<string | null>(null);
  const isLine = wantsLine || !target.cell;
  const old = (isLine ? target.text : target.cell?.text) ?? "";
  const finish = () => {
    setDraft(null);
    if (draft === null || draft === old) return;
    correct({ file, problem, text: draft, target: isLine ? { ...target, cell: null } : target });
  };
  return (
    <div class="corrector">
      <input
        type="text"
        aria-label={isLine ? `Correct line ${problem.line}` : `Correct ${problem.field} on line ${problem.line}`}
        title="Type what it should be, then press Enter."
        placeholder={!isLine && target.cell?.isNumber ? "The number, not its bytes" : "Empty"}
        spellcheck={false}
        autocomplete="off"
        data-own-undo
        value={draft ?? old}
        onInput={({ currentTarget }) => setDraft(currentTarget.value)}
        onBlur={finish}
        onKeyDown={({ key, currentTarget }) => {
          if (key === "Enter") moveOn(currentTarget);
          if (key === "Escape") setDraft(null);
        }}
      />
      {target.cell && !target.cell.isNumber && target.isLine && (
        <Button class="quiet" aria-pressed={isLine} onClick={() => setWantsLine(!wantsLine)}>
          Whole line
        </Button>
      )}
    </div>
  );
}
