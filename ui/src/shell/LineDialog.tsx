import { useLayoutEffect, useRef } from "preact/hooks";
import type { Problem, Repair, Text } from "../api/types";
import { hasLines } from "../job/tree";
import { IconButton } from "../parts/Button";
import { Panel } from "../parts/Panel";
import { Previewed } from "../parts/Previewed";
import { Explanation } from "../parts/Problems";
import { number } from "../parts/words";
import { editor } from "../state/editor";
import { files } from "../state/files";
import { useStore } from "../state/store";
import { view } from "../state/view";
import { TextView } from "../text/TextView";

const UNREAD: Text = { stage: "prepared", lines: [], more: true };

/** The line of a problem or a repair, among its neighbours. */
export function LineDialog({ finding }: { finding: Problem | Repair }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const member = useStore(files).file?.name === finding.file ? undefined : finding.file;
  const isRecordALine = hasLines(useStore(editor).job);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const title = `Line ${number(finding.line)} of ${finding.file}`;
  return (
    <dialog ref={dialog} class="line-dialog" aria-label={title} onClose={() => view.set({ finding: null })}>
      <Panel title={title} tools={<IconButton icon="close" label="Close" onClick={() => dialog.current?.close()} />}>
        <div class="explanation">
          <Explanation of={finding} />
        </div>
        <Previewed>
          {({ prepared }) => (
            <TextView
              label="Text around the line"
              text={member ? UNREAD : prepared}
              member={member}
              startAt={finding.line}
              findings={isRecordALine ? [finding] : []}
            />
          )}
        </Previewed>
      </Panel>
    </dialog>
  );
}
