/** The chosen file, and how it is read. */
import { api, Refused } from "../api/client";
import type { Catalogue, InputFile } from "../api/types";
import { valueAt } from "../job/tree";
import { count } from "../parts/words";
import { corrections } from "./corrections";
import { editor } from "./editor";
import { attempt, complain, tell } from "./notices";
import { Store } from "./store";

export const files = new Store({
  catalogue: { layouts: [], imports: [], encodings: [] } as Catalogue,
  file: null as InputFile | null,
  /** The encoding in which a new job reads this file; unset is UTF-8. */
  encoding: undefined as string | undefined,
});

const REASONS = ".jsonl";

/** The number of the last choice. An upload that ends after a later one has begun is thrown away. */
let latest = 0;

function aboutRejects({ name, hasReasons }: InputFile): string {
  const how = `${name} is read as a reject file`;
  if (hasReasons) return `${how}, with its reasons.`;
  return `${how}. Drop ${name}${REASONS} too: only that tells which of its records were delivered already.`;
}

function askAbout({ id, name, doubt }: InputFile): void {
  const readAs = (isRejects: boolean) => () =>
    choose(name, () => api.copy(id, isRejects).finally(() => api.forget(id)));
  const actions = [
    { label: "Read it as a reject file", run: readAs(true) },
    { label: "Read it as an input", run: readAs(false) },
  ];
  if (doubt === "isReasons") complain(`${name} holds the reasons of a reject file. Drop the two together.`);
  else tell({ tone: "bad", lines: [`By its name, ${name} may be a reject file of this job.`], actions });
}

const choose = (name: string, get: () => Promise<InputFile>) =>
  attempt(`Reading ${name}…`, async () => {
    const mine = ++latest;
    const file = await get();
    if (mine !== latest) return void (await api.forget(file.id));
    if (file.doubt) return askAbout(file);
    const old = files.now.file;
    corrections.set({ list: [] });
    files.set({ file, encoding: undefined });
    if (file.isRejects) tell({ tone: "info", lines: [aboutRejects(file)] });
    if (old) await api.forget(old.id);
  });

/** Makes a file the chosen one. Corrections belong to their file, so it asks before it drops any. */
function switchTo(name: string, get: () => Promise<InputFile>): void {
  const run = () => choose(name, get);
  const made = corrections.now.list.length;
  if (!made) return void run();
  const lines = [`Reading ${name} drops the ${count(made, "correction")} that you have made.`];
  tell({ tone: "bad", lines, actions: [{ label: "Read it anyway", run }] });
}

/** A browser gives a dropped folder as a file that cannot be read. */
export async function upload(file: File): Promise<InputFile> {
  await file
    .stream()
    .getReader()
    .read()
    .catch(() => {
      throw new Error(`${file.name} cannot be read. If it is a folder, drop one of the files in it.`);
    });
  return api.upload(file, String(valueAt(editor.now.job, ["rejects", "to"]) ?? ""));
}

async function withReasons(file: InputFile, reasons: File): Promise<InputFile> {
  const { id } = await upload(reasons);
  return api.copy(file.id, true, id).finally(() => api.forget(id));
}

/** One file, a reject file with its reasons, or the reasons of the chosen file. */
export function chooseFiles(chosen: File[]): void {
  const [file, reasons, ...more] = chosen.toSorted((a, b) => a.name.length - b.name.length);
  const old = files.now.file;
  if (!file) return;
  if (more.length || (reasons && reasons.name !== file.name + REASONS)) {
    complain("Drop one file at a time, or a reject file together with its reasons.");
  } else if (old && !reasons && file.name === old.name + REASONS) {
    switchTo(file.name, () => withReasons(old, file));
  } else {
    switchTo(file.name, async () => {
      const plain = await upload(file);
      return reasons ? withReasons(plain, reasons).finally(() => api.forget(plain.id)) : plain;
    });
  }
}

export const readAsRejects = (file: InputFile, isRejects: boolean): void =>
  switchTo(file.name, () => api.copy(file.id, isRejects));

/** Follows the job's own input, if that has changed on disk, or has come since there was no file. */
export async function refreshOwnInput(): Promise<void> {
  const old = files.now.file;
  if (old && !(old.isOwn && (await api.file(old.id).then(() => false, isGone)))) return;
  const { input } = await api.session();
  if (files.now.file !== old) return;
  files.set({ file: input });
  if (input) tell({ tone: "info", lines: [`${input.name} has changed on disk, and has been read again.`] });
  else if (old) tell({ tone: "info", lines: [`${old.name} is gone.`] });
}

const isGone = (error: unknown): boolean => error instanceof Refused && error.status === 410;

/** Says why a request about the chosen file has failed. */
export function complainOfFile(error: unknown): void {
  complain(error);
  if (isGone(error)) refreshOwnInput().catch(complain);
}
