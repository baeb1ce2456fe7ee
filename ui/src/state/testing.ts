/** The run over the whole file, and its downloads. */
import { api } from "../api/client";
import type { CleanRequest, FileId, GivenList, SheetFormat, Test } from "../api/types";
import { equal } from "../job/tree";
import { addCorrection, type Correction, corrections, removeCorrection } from "./corrections";
import { editor, settled } from "./editor";
import { complainOfFile, files, refreshOwnInput } from "./files";
import { attempt } from "./notices";
import { Store, useStore } from "./store";
import { givenLists, trying } from "./trying";
import { view } from "./view";

const POLL_MS = 120;

/** A test, and what it was given. */
export interface Trial {
  test: Test;
  toml: string;
  file: FileId;
  corrections: Correction[];
  lists: GivenList[];
  strict: boolean;
}

export const testing = new Store({
  latest: null as Trial | null,
  /** The last one that has a result. It stays in view while the next one tries a correction. */
  done: null as Trial | null,
  /** The last one that had no corrections, if that stopped. */
  stopped: null as Trial | null,
  isStarting: false,
  download: null as { done: number; cancel: () => void } | null,
});

const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));

export const isCurrent = (trial: Trial | null): trial is Trial =>
  trial?.toml === editor.now.toml &&
  trial.file === files.now.file?.id &&
  trial.strict === trying.now.isStrict &&
  equal(trial.lists, givenLists());

/** Why the test of the present job and file has stopped, if it has. A correction does not change the file itself. */
export function useTestStop(): string | null {
  const { stopped } = useStore(testing);
  useStore(editor);
  useStore(files);
  useStore(trying);
  return isCurrent(stopped) ? (stopped.test.result?.stop ?? null) : null;
}

/** The corrections that a test of the present job and file is given. */
export const correctionsToMake = (): Correction[] =>
  corrections.now.list.filter(({ file, refusal }) => file === files.now.file?.id && refusal?.toml !== editor.now.toml);

let lastRun = 0;

/** Shows the last result if it still holds, and otherwise runs the test. */
export async function showTest(): Promise<void> {
  await refreshOwnInput().catch(complainOfFile);
  await settled();
  const { latest } = testing.now;
  const test = isCurrent(latest) ? await api.test(latest.test.id).catch(() => null) : null;
  view.set({ station: "test" });
  if (!test || test.state === "cancelled" || test.isOutdated) await runTest();
}

/** A test that is in view follows the switch at once. */
export async function setStrict(isStrict: boolean): Promise<void> {
  trying.set({ isStrict });
  if (view.now.station === "test") await runTest();
}

export async function runTest(): Promise<void> {
  const mine = ++lastRun;
  testing.now.download?.cancel();
  testing.set({ isStarting: true });
  try {
    const toml = await settled();
    const file = files.now.file?.id;
    if (file === undefined) return;
    const made = correctionsToMake();
    const asked = made.map(({ target, text }) => ({ target, text }));
    const given = { toml, file, lists: givenLists(), strict: trying.now.isStrict };
    const test = await api.startTest({ ...given, corrections: asked, replaces: testing.now.latest?.test.id });
    if (mine === lastRun) await follow({ ...given, test, corrections: made });
    else await api.cancelTest(test.id);
  } catch (error) {
    if (mine === lastRun) complainOfFile(error);
  } finally {
    if (mine === lastRun) testing.set({ isStarting: false });
  }
}

/** Shows a test until it ends, or until another starts. */
export async function follow(trial: Trial): Promise<void> {
  const mine = lastRun;
  let { test } = trial;
  while (test.state === "running") {
    testing.set({ latest: { ...trial, test }, isStarting: false });
    await pause();
    test = await api.test(test.id);
    if (mine !== lastRun) return;
  }
  const ended = { ...trial, test };
  testing.set({ latest: ended });
  if (test.result && !trial.corrections.length) testing.set({ stopped: test.result.stop ? ended : null });
  if (noteRefusals(ended)) await runTest();
  else if (test.result) testing.set({ done: ended });
}

/** Says whether any correction was refused. The result is then not shown, since that one may have been made in part. */
function noteRefusals({ test, toml, corrections: made }: Trial): boolean {
  const refusalOf = (correction: Correction) =>
    test.result?.corrections[made.findIndex((other) => isSame(other, correction))]?.refusal;
  const noted = (correction: Correction): Correction => {
    const why = refusalOf(correction);
    return why ? { ...correction, refusal: { why, toml } } : correction;
  };
  corrections.set({ list: corrections.now.list.map(noted) });
  return made.some(refusalOf);
}

export const isSame = (a: Correction, b: Correction): boolean => equal([a.target, a.text], [b.target, b.text]);

export function correct(correction: Correction): Promise<void> {
  addCorrection(correction);
  return runTest();
}

export function takeBack(correction: Correction): Promise<void> {
  removeCorrection(correction);
  return runTest();
}

export const cancelTest = (test: Test) => api.cancelTest(test.id).catch(complainOfFile);

export const downloadRejects = (test: Test) =>
  attempt("Writing the download…", () => api.downloadRejects(test.id).catch(complainOfFile));

export const downloadClean = (test: Test, request: CleanRequest) =>
  downloadByRun(test, (signal) => api.downloadClean(test.id, request, signal));

export const downloadSheet = (test: Test, format: SheetFormat) =>
  downloadByRun(test, (signal) => api.downloadSheet(test.id, format, signal));

/** A download that reads the whole file again shows its progress, and can be cancelled. */
const downloadByRun = (test: Test, get: (signal: AbortSignal) => Promise<void>) =>
  attempt("Writing the download…", async () => {
    const control = new AbortController();
    const cancel = () => control.abort();
    const showProgress = async () => {
      const now = await api.test(test.id).catch(() => undefined);
      if (now && testing.now.download?.cancel === cancel) testing.set({ download: { done: now.downloaded, cancel } });
    };
    testing.set({ download: { done: 0, cancel } });
    const timer = setInterval(showProgress, POLL_MS);
    await get(control.signal).catch((error) => control.signal.aborted || complainOfFile(error));
    clearInterval(timer);
    testing.set({ download: null });
  });
