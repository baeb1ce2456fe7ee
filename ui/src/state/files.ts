/** The session, the chosen file, and the ways to start and save a job. */
import { api, Refused } from "../api/client";
import type { Catalogue, InputFile, Made } from "../api/types";
import { put } from "../job/tree";
import { editor, settled, write } from "./editor";
import { attempt, notices } from "./notices";
import { Store } from "./store";
import { NOTHING_CHOSEN, type Station, view } from "./view";

export const files = new Store({
  ready: false,
  catalogue: { layouts: [], imports: [], encodings: [] } as Catalogue,
  file: null as InputFile | null,
  /** The encoding that a new job starts with; unset is UTF-8. */
  encoding: undefined as string | undefined,
  /** Where Save writes; with none, it downloads. */
  path: null as string | null,
  saved: "",
});

export const open = () =>
  attempt("Starting…", async () => {
    const { catalogue, input, path, toml } = await api.session();
    if (toml !== null) {
      await write(toml);
      editor.set({ past: [] });
      view.set({ station: "records" });
    }
    files.set({ ready: true, catalogue, file: input, path, saved: toml ?? "" });
  });

export const chooseFile = (chosen: File) =>
  attempt(`Reading ${chosen.name}…`, async () => {
    const old = files.now.file;
    files.set({ file: await api.upload(chosen) });
    if (old) await api.forget(old.id);
  });

const begin = (station: Station, make: () => Promise<Made>) =>
  attempt("Making the job…", async () => {
    const { toml, notes } = await make();
    const known = Object.entries({ path: files.now.file?.name, encoding: files.now.encoding });
    const named = await api.edit(
      toml,
      known.flatMap(([key, value]) => (value ? [put(["input", key], value)] : [])),
    );
    await write(named.toml);
    if (editor.now.past.at(-1) === "") editor.set({ past: [] });
    view.set({ station, ...NOTHING_CHOSEN });
    if (notes.length) notices.set({ notice: { tone: "info", lines: notes } });
  });

export const beginGuessed = (file: InputFile) => begin("records", () => api.infer(file.id, files.now.encoding));
export const beginBuiltIn = (name: string) => begin("records", () => api.layout(name));
export const beginBlank = () => begin("input", async () => ({ toml: "version = 1\n", notes: [] }));
export const beginImported = (layout: File, from?: string) =>
  begin("records", async () => {
    const { id } = await api.upload(layout);
    return api.import(id, from, files.now.encoding).finally(() => api.forget(id));
  });

export const save = (overwrite = false): Promise<void> =>
  attempt("Saving…", async () => {
    const toml = await settled();
    try {
      await (files.now.path ? api.save(toml, overwrite) : api.downloadJob(toml));
      files.set({ saved: toml });
    } catch (error) {
      if (!(error instanceof Refused && error.status === 409)) throw error;
      const action = { label: "Overwrite it", run: () => save(true) };
      notices.set({ notice: { tone: "bad", lines: [error.message], action } });
    }
  });
