import { Button, IconButton } from "../parts/Button";
import { Icon } from "../parts/Icon";
import { Message } from "../parts/Message";
import { corrections } from "../state/corrections";
import { editor } from "../state/editor";
import { files } from "../state/files";
import { notices } from "../state/notices";
import { previews, runCheck } from "../state/preview";
import { useStore } from "../state/store";
import { useTestStop } from "../state/testing";
import { view } from "../state/view";
import { StrictSwitch } from "./StrictSwitch";
import { type Standing, standingOf } from "./standing";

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
      {notice.actions?.map(({ label, run }) => (
        <Button key={label} onClick={() => run()}>
          {label}
        </Button>
      ))}
      <IconButton icon="close" label="Dismiss" onClick={() => notices.set({ notice: null })} />
    </div>
  );
}

/** The line at the foot of the page: whether the job runs, and if not, the way to the cause. */
export function Status({ working }: { working: boolean }) {
  const busy = useStore(notices).busy.at(-1);
  const { job, error, toml } = useStore(editor);
  const { file } = useStore(files);
  const { preview } = useStore(previews);
  const { question, answer } = useStore(runCheck);
  const { station } = useStore(view);
  const testStop = useTestStop();
  const hasCorrections = useStore(corrections).list.length > 0;
  const check = question?.toml === toml ? answer : null;
  // Whether the job would read its input says nothing about writing a table.
  const isWriting = station === "write" && !error;
  const idle: Standing = { text: busy ?? "Everything stays on this computer." };
  const { tone, text, action } =
    busy || !working || isWriting ? idle : standingOf({ job, error, file, preview, check, testStop, hasCorrections });
  return (
    <footer class={`status ${tone ?? ""}`}>
      {tone && <Icon name={tone === "good" ? "check" : "alert"} />}
      <p role="status">
        <Message text={text} />
      </p>
      {action && <Button onClick={() => action.run()}>{action.label}</Button>}
      {working && station !== "write" && <StrictSwitch />}
    </footer>
  );
}
