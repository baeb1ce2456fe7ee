import { tablesAt } from "../job/tree";
import { Button, IconButton } from "../parts/Button";
import { Icon } from "../parts/Icon";
import { Message } from "../parts/Message";
import { editor } from "../state/editor";
import { notices } from "../state/notices";
import { previews } from "../state/preview";
import { useStore } from "../state/store";
import { view } from "../state/view";
import { editedAt } from "./editedAt";

export function Notice() {
  const { notice } = useStore(notices);
  if (!notice) return null;
  return (
    <div class={`notice ${notice.tone}`} role="alert">
      <ul tabIndex={0}>
        {notice.lines.map((line, index) => (
          <li key={index}>
            <Message text={line} />
          </li>
        ))}
      </ul>
      {notice.action && <Button onClick={notice.action.run}>{notice.action.label}</Button>}
      <IconButton icon="close" label="Dismiss" onClick={() => notices.set({ notice: null })} />
    </div>
  );
}

/** The line at the foot of the page: whether the job runs, and if not, the way to the cause. */
export function Status({ working }: { working: boolean }) {
  const { busy } = useStore(notices);
  const { job, error: jobError } = useStore(editor);
  const { preview } = useStore(previews);
  const error = jobError ?? preview?.error;
  const line = (tone: string, text: string, target?: Partial<typeof view.now>, label = "Show me") => (
    <footer class={`status ${tone}`}>
      {tone && <Icon name={tone === "good" ? "check" : "alert"} />}
      <p role="status">
        <Message text={text} />
      </p>
      {target && <Button onClick={() => view.set(target)}>{label}</Button>}
    </footer>
  );
  if (busy || !working) return line("", busy ?? "Everything stays on this computer.");
  if (error?.line === null && !tablesAt(job, ["record"]).length) {
    return line("", "The job has no fields yet.", { station: "records" }, "Make fields");
  }
  if (error) return line("bad", error.message, editedAt(error.path) ?? { showToml: true });
  if (preview?.stop) return line("bad", preview.stop);
  if (!preview) return line("good", "The job is valid.");
  return line(
    "good",
    `The job is valid. ${preview.whole ? "The counts cover the whole file." : "The counts cover the start of the file; Test reads all of it."}`,
  );
}
