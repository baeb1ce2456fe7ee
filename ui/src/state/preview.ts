/** What the server says of the present text: a preview of the chosen file, and whether a run would start. */
import { api } from "../api/client";
import type { Preview, PreviewRequest } from "../api/types";
import { recordName, tablesAt, valueAt } from "../job/tree";
import { editor } from "./editor";
import { files } from "./files";
import { Latest } from "./latest";
import { saving } from "./saving";
import { Store } from "./store";
import { givenLists, trying } from "./trying";
import { view, within } from "./view";

function wantedPreview(): PreviewRequest | undefined {
  const { file, encoding = "utf-8" } = files.now;
  // There is no job yet, and the file is shown all the same.
  if (file && view.now.station === "start") return { toml: `input.encoding = "${encoding}"`, file: file.id };
  const rules = tablesAt(editor.now.job, ["preprocess", "rules"]);
  const rule = view.now.station === "preprocess" && rules.length ? within(view.now.rule, rules) : undefined;
  return file
    ? { toml: editor.now.toml, file: file.id, rule, lists: givenLists(), strict: trying.now.isStrict }
    : undefined;
}

const latestPreview = new Latest(wantedPreview, api.preview);

export const previews = new Store({
  request: undefined as PreviewRequest | undefined,
  preview: null as Preview | null,
  /** The last preview of this file by a valid job, to show dimmed while an edit is half made. */
  valid: null as Preview | null,
  /** The names that the record types had then. */
  validNames: [] as string[],
  loading: false,
});

function showPreview(): void {
  const { question: request, answer, loading } = latestPreview.now;
  const isOfChosenFile = request?.file === files.now.file?.id;
  const preview = isOfChosenFile ? answer : null;
  const kept = isOfChosenFile && view.now.station !== "start" ? previews.now.valid : null;
  const valid = preview && !preview.error ? preview : kept;
  const validNames =
    valid === previews.now.valid ? previews.now.validNames : tablesAt(editor.now.job, ["record"]).map(recordName);
  previews.set({ request, preview, loading, valid, validNames });
}

export const runCheck = new Latest(
  () =>
    editor.now.toml && !editor.now.error
      ? { toml: editor.now.toml, file: files.now.file?.id, lists: givenLists() }
      : undefined,
  api.check,
);

for (const store of [latestPreview, files]) store.follow(showPreview);
for (const store of [editor, files, view, trying]) store.follow(() => latestPreview.refresh());
for (const store of [editor, files, trying]) store.follow(() => runCheck.refresh());

/** Asks again if the job has a layout or a list, whose files may have changed. */
export function refreshOutside(): void {
  if (valueAt(editor.now.job, ["output", "layout"]) || "lookup" in editor.now.job)
    for (const latest of [latestPreview, runCheck]) latest.refresh(true);
}

// The server reads their files only once the saved job names them.
saving.follow(refreshOutside);
