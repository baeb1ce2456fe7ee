/** The table that is written in the job's layout, what is given with it, and what comes of that. */
import { api } from "../api/client";
import type { InputFile, SheetFormat, WriteOptions, WriteOutcome, WriteRequest } from "../api/types";
import { current } from "../job/history";
import { equal } from "../job/tree";
import { editor } from "./editor";
import { upload } from "./files";
import { attempt, complain } from "./notices";
import { Store } from "./store";
import { givenLists, trying } from "./trying";
import { view } from "./view";

/** A table is written whole at each try, so a try waits for a pause in typing. */
const PAUSE_MS = 200;

/** What is given for one job. Another job starts with nothing. */
interface Given {
  lineage: number;
  options: WriteOptions;
  /** By the field's name, behind that of its record type or header. */
  values: Record<string, string>;
}

export const writing = new Store({ table: null as InputFile | null, given: null as Given | null });

/** The try at the present request. Any change of the job, the table or the values empties it at once. */
export const written = new Store({
  request: undefined as WriteRequest | undefined,
  outcome: null as WriteOutcome | null,
  failure: null as string | null,
  loading: false,
});

export function given(): Given {
  const { lineage } = current(editor.now.history);
  return writing.now.given?.lineage === lineage ? writing.now.given : { lineage, options: {}, values: {} };
}

export function setOption(name: keyof WriteOptions, text: string): void {
  writing.set({ given: { ...given(), options: { ...given().options, [name]: text || undefined } } });
}

export function setValue(name: string, text: string): void {
  writing.set({ given: { ...given(), values: { ...given().values, [name]: text } } });
}

/** The number of the last choice. An upload that ends after a later one has begun is thrown away. */
let latest = 0;

export function chooseTable([file, ...more]: File[]): void {
  if (more.length) complain("Drop one table at a time.");
  if (!file || more.length) return;
  attempt(`Reading ${file.name}…`, async () => {
    const mine = ++latest;
    const old = writing.now.table;
    writing.set({ table: null });
    if (old) await api.forget(old.id);
    const table = await upload(file);
    if (mine !== latest) return void (await api.forget(table.id));
    // The sheet and the encoding belong to a table, and a corrected one usually has the same name.
    if (table.name !== old?.name) for (const name of ["sheet", "tableEncoding"] as const) setOption(name, "");
    writing.set({ table });
  });
}

function wanted(): WriteRequest | undefined {
  const { toml, error, waiting } = editor.now;
  const { table } = writing.now;
  if (view.now.station !== "write" || !table || error || waiting) return undefined;
  const { options, values } = given();
  return {
    toml,
    table: table.id,
    lists: givenLists(),
    ...options,
    set: Object.entries(values).filter(([, text]) => text),
  };
}

/** It is aborted when the request changes, which ends its try and any download of it. */
let control = new AbortController();

async function refresh(): Promise<void> {
  const request = wanted();
  if (equal(request, written.now.request)) return;
  control.abort();
  control = new AbortController();
  const { signal } = control;
  written.set({ request, outcome: null, failure: null, loading: request !== undefined });
  if (!request) return;
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  const ending = await api.write(request, signal).then(
    (outcome) => ({ outcome }),
    (error: Error) => ({ failure: error.message }),
  );
  if (!signal.aborted) written.set({ ...ending, loading: false });
}

export const downloadWritten = (part: "file" | "rejects") =>
  download((request, signal) => api.downloadWritten(part, request, signal));

export const downloadWrittenSheet = (format: SheetFormat) =>
  download((request, signal) => api.downloadWrittenSheet(format, request, signal));

const download = (get: (request: WriteRequest, signal: AbortSignal) => Promise<void>) =>
  attempt("Writing the download…", async () => {
    const { request } = written.now;
    const { signal } = control;
    if (request) await get(request, signal).catch((error) => signal.aborted || complain(error));
  });

for (const store of [editor, writing, view, trying]) store.follow(refresh);
