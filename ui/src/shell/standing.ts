/** Says whether `flatmill run` would run the job, from all that the page knows. */
import type { InputFile, JobError, JsonTable, Preview, RunCheck } from "../api/types";
import { equal, tablesAt, valueAt } from "../job/tree";
import { skipped } from "../parts/words";
import type { Action } from "../state/notices";
import { readByName } from "../state/saving";
import { view } from "../state/view";
import { editedAt } from "./editedAt";

export interface Standing {
  tone?: "good" | "bad";
  text: string;
  action?: Action;
}

interface Known {
  job: JsonTable;
  error: JobError | null;
  file: InputFile | null;
  preview: Preview | null;
  /** Null until the server has checked the present text. */
  check: RunCheck | null;
  testStop: string | null;
  hasCorrections: boolean;
}

const goingTo = (target: Partial<typeof view.now>, label = "Show me"): Action => ({
  label,
  run: () => view.set(target),
});

const refused = ({ message, path }: JobError): Standing => ({
  tone: "bad",
  text: message,
  action: goingTo(editedAt(path) ?? { showToml: true }),
});

export function standingOf({ job, error, file, preview, check, testStop, hasCorrections }: Known): Standing {
  const lacksFields = error?.line === null && error.path[0] === "record" && !tablesAt(job, ["record"]).length;
  if (error && !lacksFields) return refused(error);
  if (preview?.stop) return { tone: "bad", text: preview.stop };
  if (lacksFields)
    return { text: "The job has no fields yet.", action: goingTo({ station: "records" }, "Make fields") };
  if (preview?.error) return refused(preview.error);
  if (testStop) return { tone: "bad", text: `The test stopped: ${testStop}`, action: goingTo({ station: "test" }) };
  if (!check) return { text: "Checking the job…" };
  if (check.listError) return refused(check.listError);
  if (check.unreadLayout) return { text: `The job is not checked, since ${check.unreadLayout}.` };
  if (check.refusal) return refusedRun(check.refusal, job, file);
  if (file && preview?.fileFilter === "skips")
    return { text: skipped(file.name), action: goingTo({ station: "filter" }) };
  const validity = check.hasUncheckedPaths
    ? "The job is valid, but only a run can follow its paths with a variable or on a server."
    : "The job is valid.";
  return { tone: "good", text: [validity, ...(preview ? [coverage(preview, hasCorrections)] : [])].join(" ") };
}

function refusedRun(refusal: JobError, job: JsonTable, file: InputFile | null): Standing {
  const standing = { ...refused(refusal), text: `A run would be refused: ${refusal.message}` };
  const path = ["input", "path"];
  const canReadChosen = file && !file.isRejects && equal(refusal.path, path) && valueAt(job, path) !== file.name;
  return canReadChosen
    ? { ...standing, action: { label: `Read ${file.name}`, run: () => readByName(file) } }
    : standing;
}

function coverage({ whole, fileFilter }: Preview, hasCorrections: boolean): string {
  if (fileFilter === "unknown") return "Its filter may skip this file, by its last lines; Test tells.";
  if (hasCorrections) return "The stations count the file as it is; Test counts it with your corrections.";
  return whole ? "The counts cover the whole file." : "The counts cover the start of the file; Test reads all of it.";
}
