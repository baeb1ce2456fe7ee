/** Keeps a preview of the present text: one request at a time, and an answer that came too late is dropped. */
import { api } from "../api/client";
import type { Preview, PreviewRequest } from "../api/types";
import { tablesAt } from "../job/tree";
import { editor } from "./editor";
import { files } from "./files";
import { complain } from "./notices";
import { Store } from "./store";
import { view, within } from "./view";

export const previews = new Store({
  preview: null as Preview | null,
  /** The last preview of this file by a valid job, to show dimmed while an edit is half made. */
  valid: null as Preview | null,
  loading: false,
});

let answered: PreviewRequest | undefined;

function wanted(): PreviewRequest | undefined {
  const { file, encoding = "utf-8" } = files.now;
  // There is no job yet, and the file is shown all the same.
  if (file && view.now.station === "start") return { toml: `input.encoding = "${encoding}"`, file: file.id };
  const rules = tablesAt(editor.now.job, ["preprocess", "rules"]);
  const rule = view.now.station === "preprocess" && rules.length ? within(view.now.rule, rules) : undefined;
  return file ? { toml: editor.now.toml, file: file.id, rule } : undefined;
}

const same = (a?: PreviewRequest, b?: PreviewRequest) =>
  a?.toml === b?.toml && a?.file === b?.file && a?.rule === b?.rule;

async function refresh(): Promise<void> {
  const request = wanted();
  if (!request || previews.now.loading || same(request, answered)) return;
  previews.set({ loading: true });
  const preview = await api.preview(request).catch((error) => {
    if (same(request, wanted())) complain(error);
    return null;
  });
  if (same(request, wanted())) {
    const kept = request.file === answered?.file && view.now.station !== "start" ? previews.now.valid : null;
    answered = request;
    previews.set({ preview, valid: preview && !preview.error ? preview : kept });
  }
  previews.set({ loading: false });
  await refresh();
}

for (const store of [editor, files, view]) store.follow(refresh);

/** The preview of exactly this text, for an edit that depends on where fields lie. */
export async function previewOf(toml: string): Promise<Preview | null> {
  const file = files.now.file?.id;
  if (file === undefined) return null;
  return answered?.toml === toml && answered.file === file ? previews.now.preview : api.preview({ toml, file });
}
