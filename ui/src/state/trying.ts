/** What a job is tried with besides its file: uploaded lists, and its strict rules. */
import { api } from "../api/client";
import type { GivenList, InputFile, JsonTable, KeyPath } from "../api/types";
import { put, tableAt } from "../job/tree";
import { edit, editor } from "./editor";
import { upload } from "./files";
import { attempt, complain } from "./notices";
import { Store } from "./store";

type Source = Omit<GivenList, "file">;

export const trying = new Store({ lists: [] as (Source & { file: InputFile })[], isStrict: false });

const sourceOf = ({ path = "", query }: JsonTable): Source => ({
  path: String(path),
  query: query === undefined ? undefined : String(query),
});

const isSame = (a: Source, b: Source): boolean => a.path === b.path && a.query === b.query;

export const givenLists = (): GivenList[] => trying.now.lists.map((list) => ({ ...list, file: list.file.id }));

/** The upload that is read in the place of a `[[lookup]]`. */
export const uploadOf = (lookup: JsonTable): InputFile | undefined =>
  trying.now.lists.find((list) => isSame(list, sourceOf(lookup)))?.file;

/** With no file, the list is read from its own path again. */
export async function replaceUpload(lookup: JsonTable, file?: InputFile): Promise<void> {
  const source = sourceOf(lookup);
  const old = uploadOf(lookup);
  const others = trying.now.lists.filter((list) => !isSame(list, source));
  trying.set({ lists: file ? [...others, { ...source, file }] : others });
  if (old) await api.forget(old.id);
}

/** A list that has no path yet gets the file's name. */
export function uploadList(path: KeyPath, [file, ...more]: File[]): void {
  if (more.length) complain("Choose one table for a list.");
  if (!file || more.length) return;
  const lookup = tableAt(editor.now.job, path);
  if (!lookup.path) edit([put([...path, "path"], file.name)]);
  attempt(`Reading ${file.name}…`, async () =>
    replaceUpload({ ...lookup, path: lookup.path || file.name }, await upload(file)),
  );
}
