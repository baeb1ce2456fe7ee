import { files } from "../../state/files";
import { runCheck } from "../../state/preview";
import { useStore } from "../../state/store";
import type { Trial } from "../../state/testing";
import { checkCommand, useJobName } from "../command";

/** For a job with strict rules: the call that gives the test's verdicts, with those rules or without. */
export function CheckCommand({ trial }: { trial: Trial }) {
  const { job, first } = useJobName(trial.toml, trial.test.builtIn);
  const { file } = useStore(files);
  const hasStrictRules = useStore(runCheck).answer?.hasStrictRules;
  if (!hasStrictRules || !file || file.isRejects || trial.corrections.length) return null;
  return (
    <p>
      The same as a command: <code class="check-command">{checkCommand(job, file.name, trial.strict)}</code> {first}
    </p>
  );
}
