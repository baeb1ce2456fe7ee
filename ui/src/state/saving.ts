/** The job's file, and the ways to begin a job and to save it. */
import { api, Refused } from "../api/client";
import type { Draft, InputFile, Made } from "../api/types";
import { current } from "../job/history";
import { put } from "../job/tree";
import { edit, editor, replace, settled } from "./editor";
import { files, upload } from "./files";
import { attempt, tell } from "./notices";
import { Store } from "./store";
import { NOTHING_CHOSEN, type Station, view } from "./view";

export const saving = new Store({
  /** Where Save writes; with none, it downloads. */
  path: null as string | null,
  /** The text that was last read from there, or written. */
  toml: "",
  /** The version of the file that Save may replace unasked, with a job of this lineage. */
  version: null as string | null,
  lineage: 0,
});

export const newLineage = (): number => Math.random();
export const hasUnsavedWork = (): boolean => editor.now.typed !== saving.now.toml;

export function draft(): Draft {
  const { version, lineage } = saving.now;
  return { toml: editor.now.toml, version: current(editor.now.history).lineage === lineage ? version : null };
}

const begin = (station: Station, make: () => Promise<Made>) =>
  attempt("Making the job…", async () => {
    const { toml, notes } = await make();
    const known = Object.entries({ path: files.now.file?.name, encoding: files.now.encoding });
    const named = await api.edit(
      toml,
      known.flatMap(([key, value]) => (value ? [put(["input", key], value)] : [])),
    );
    const replaced = hasUnsavedWork() ? ["Undo brings back the job that you were working on."] : [];
    await replace(named.toml, newLineage());
    view.set({ station, ...NOTHING_CHOSEN });
    if (notes.length || replaced.length) tell({ tone: "info", lines: [...replaced, ...notes] });
  });

export const beginGuessed = (file: InputFile) => begin("records", () => api.infer(file.id, files.now.encoding));
export const beginBuiltIn = (name: string) => begin("records", () => api.layout(name));
export const beginBlank = () => begin("input", async () => ({ toml: "version = 1\n", notes: [] }));
export const beginImported = (layout: File, from?: string) =>
  begin("records", async () => {
    const { id } = await upload(layout);
    return api.import(id, from, files.now.encoding).finally(() => api.forget(id));
  });

export const readByName = (file: InputFile) => edit([put(["input", "path"], file.name)]);

/** Goes on with the job as it is on disk. Undo brings back the one before. */
export const openSaved = () =>
  attempt("Reading the job…", async () => {
    const { toml, version } = await api.session();
    const lineage = newLineage();
    await replace(toml ?? "", lineage);
    saving.set({ toml: toml ?? "", version, lineage });
  });

let lastSave: Promise<void> = Promise.resolve();

/** One save waits for the one before, whose version it must name. */
export function save(overwrite = false): Promise<void> {
  const before = lastSave;
  lastSave = attempt("Saving…", async () => {
    await before;
    const toml = await settled();
    const { lineage } = current(editor.now.history);
    try {
      if (saving.now.path === null) await api.downloadJob(toml);
      else saving.set(await api.save(draft(), overwrite));
      saving.set({ toml, lineage });
    } catch (error) {
      if (!(error instanceof Refused && error.status === 409)) throw error;
      const actions = [
        { label: "Open the saved job", run: openSaved },
        { label: "Overwrite it", run: () => save(true) },
      ];
      tell({ tone: "bad", lines: [error.message], actions });
    }
  });
  return lastSave;
}
