import type { InputFile, Line, Text, WriteOutcome, WriteRequest } from "../../api/types";
import { spansOf } from "../../job/cuts";
import { isStored } from "../../job/stored";
import { tablesAt } from "../../job/tree";
import { Button } from "../../parts/Button";
import { Message } from "../../parts/Message";
import { Panel } from "../../parts/Panel";
import { Problems, Repairs } from "../../parts/Problems";
import { SheetButtons } from "../../parts/SheetButtons";
import { hue } from "../../parts/Tabs";
import { count, number, size } from "../../parts/words";
import { editor } from "../../state/editor";
import { notices } from "../../state/notices";
import { useStore } from "../../state/store";
import { downloadWritten, downloadWrittenSheet } from "../../state/writing";
import { TextView } from "../../text/TextView";
import { useJobName, writeCommand } from "../command";

interface Props {
  request: WriteRequest;
  table: InputFile;
  outcome: WriteOutcome;
}

/** The engine's advice, with this station's controls in place of the command's options. */
const withOwnControls = (words: string): string =>
  words
    .replace("with `--max-rejects`", "under Bad rows to leave out")
    .replace(/^`--max-rejects`: `max_rejects`|(?<=^stopped by )`max_rejects`/, "Bad rows to leave out")
    .replace("with `--record`", "under Each row is")
    .replace("with `--table-encoding`", "under Encoding of the table");

export function Outcome({ request, table, outcome }: Props) {
  const { report, stop, written, problems, problemCount, repairs, hasRejectFile } = outcome;
  const isBusy = useStore(notices).busy.length > 0;
  const button = (part: "file" | "rejects", label: string) => (
    <Button
      class={part === "file" ? "primary" : undefined}
      icon="download"
      aria-disabled={isBusy}
      onClick={() => isBusy || downloadWritten(part)}
    >
      {label}
    </Button>
  );
  const verdict = report.discarded
    ? `${number(report.discarded)} of ${count(report.read, "row")} ${report.discarded === 1 ? "is" : "are"} left out of this file.`
    : `The file has ${report.clean === 1 ? "the table's row" : `all ${count(report.clean, "row")}`}.`;
  const partOf = (shown: number, all: number, noun: string) =>
    `${shown < all ? `The first ${number(shown)} of ` : ""}${count(all, noun)}`;
  return (
    <>
      <section class="summary" aria-label="Summary">
        <div role="status">
          <p class={stop || report.discarded ? "error-text" : undefined}>
            <Message text={stop ? withOwnControls(stop) : verdict} />
          </p>
          {report.warnings.map((warning) => (
            <p key={warning}>
              <Message text={warning} />
            </p>
          ))}
        </div>
        {written && button("file", "Download the file")}
      </section>
      {written && (
        <Panel
          title="Written file"
          note={`${written.text.more ? "The first " : ""}${count(written.text.lines.length, "line")} of ${written.name}, ${size(written.size)}`}
        >
          <WrittenText text={written.text} />
        </Panel>
      )}
      {(problems.length > 0 || repairs.length > 0) && (
        <div class="pair">
          {problems.length > 0 && (
            <Panel title="Bad rows" note={partOf(problems.length, problemCount, "problem")}>
              <Problems problems={problems} none="" isOfInput={false} />
              {hasRejectFile && (
                <footer class="chips">
                  {button("rejects", "Rejects and reasons")}
                  <SheetButtons isReady={!isBusy} get={downloadWrittenSheet} />
                </footer>
              )}
            </Panel>
          )}
          {repairs.length > 0 && (
            <Panel title="Repaired" note={partOf(repairs.length, report.repaired, "value")}>
              <Repairs repairs={repairs} isOfInput={false} />
            </Panel>
          )}
        </div>
      )}
      {written && <Command request={request} table={table} builtIn={outcome.builtIn} output={written.name} />}
    </>
  );
}

function WrittenText({ text }: { text: Text }) {
  const { job, positions } = useStore(editor);
  const stored = tablesAt(job, ["record"]).map((record, index) => {
    const fields = tablesAt(record, ["fields"]);
    return spansOf(fields, positions.record[index] ?? [], 0).filter(({ index = 0 }) => isStored(fields[index] ?? {}));
  });
  const holdsNumber = ({ record }: Line, column: number) =>
    stored[record ?? -1]?.some(({ from, to }) => from <= column && column < to) ?? false;
  return (
    <TextView
      label="Written lines"
      text={{ ...text, more: false }}
      isExcerpt
      lineLook={({ record }) => (record === null ? "" : `role-record ${hue(record)}`)}
      isStored={holdsNumber}
    />
  );
}

function Command({
  request,
  table,
  builtIn,
  output,
}: Omit<Props, "outcome"> & { builtIn: string | null; output: string }) {
  const { job, first } = useJobName(request.toml, builtIn);
  return (
    <Panel title="The same as a command" note={first} class="padded fit command">
      <code tabIndex={0}>{writeCommand(request, job, table.name, output)}</code>
    </Panel>
  );
}
