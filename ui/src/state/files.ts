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

/** Makes a file the chosen one. Corrections belong to their file, so it asks before it drops any. */
function switchTo(name: string, get: () => Promise<InputFile>): void {
  const run = () =>
    attempt(`Reading ${name}…`, async () => {
      const mine = ++latest;
      const file = await get();
      const unused = mine === latest ? files.now.file : file;
      if (mine === latest) {
        corrections.set({ list: [] });
        files.set({ file, encoding: undefined });
        if (file.isRejects) tell({ tone: "info", lines: [aboutRejects(file)] });
      }
      if (unused) await api.forget(unused.id);
    });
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
  return api.upload(file);
}

/** Whether it has the name that runs give their reject files, with or without a number. */
function isNamedAsRejects(name: string): boolean {
  const own = String(valueAt(editor.now.job, ["rejects", "to"]) ?? "")
    .split(/[/\\]/)
    .at(-1);
  return /^rejected(-[^.]*)?\.txt$/.test(name) || [name, name.replace(/-\d+(?=\.[^.]*$|$)/, "")].includes(own ?? "");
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
      if (!reasons && (plain.isRejects || !isNamedAsRejects(file.name))) return plain;
      return (reasons ? withReasons(plain, reasons) : api.copy(plain.id, true)).finally(() => api.forget(plain.id));
    });
  }
}

export const readAsRejects = (file: InputFile, isRejects: boolean): void =>
  switchTo(file.name, () => api.copy(file.id, isRejects));

/** Follows the job's own input, if that has changed on disk. */
export async function refreshOwnInput(): Promise<void> {
  const old = files.now.file;
  if (!old?.isOwn || (await api.file(old.id).then(() => false, isGone)) === false) return;
  const { input } = await api.session();
  if (files.now.file !== old) return;
  files.set({ file: input });
  const lines = [input ? `${old.name} has changed on disk, and has been read again.` : `${old.name} is gone.`];
  tell({ tone: "info", lines });
}

const isGone = (error: unknown): boolean => error instanceof Refused && error.status === 410;

/** Says why a request about the chosen file has failed. */
export function complainOfFile(error: unknown): void {
  complain(error);
  if (isGone(error)) refreshOwnInput().catch(complain);
}
