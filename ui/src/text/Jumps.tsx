import { Button } from "../parts/Button";
import { Message } from "../parts/Message";
import { count } from "../parts/words";
import type { Lines } from "./lines";

/** The ways to any line of a text that is longer than its view. */
export function Jumps({ lines, goTo }: { lines: Lines; goTo: (line: number) => void }) {
  const extent = lines.count === undefined ? "" : count(lines.count, "line");
  return (
    <div class="jumps">
      {lines.stop && (
        <span class="error-text">
          <Message text={`The text ends early: ${lines.stop}`} />
        </span>
      )}
      <small>{lines.isLoading && !extent ? "Counting the lines…" : extent}</small>
      <Button class="quiet" aria-label="Go to the start" onClick={() => goTo(1)}>
        Start
      </Button>
      <Button class="quiet" aria-label="Go to the end" onClick={() => goTo(Infinity)}>
        End
      </Button>
      <input
        type="text"
        inputMode="numeric"
        aria-label="Go to line"
        placeholder="Go to line"
        data-own-undo
        onKeyDown={({ key, currentTarget }) => {
          const digits = currentTarget.value.replace(/\D/g, "");
          if (key === "Enter" && digits) goTo(Number(digits));
        }}
      />
    </div>
  );
}
