/**
 * Opens the page with the work as it was left, and keeps that work.
 *
 * All of it is kept in the tab, for a reload. The unsaved job and its history are also given to the server, for a new tab or a restart.
 */
import { api, token } from "../api/client";
import type { Draft, FileId, KeptDraft, Session } from "../api/types";
import { beginning, current, type History, withLastTexts } from "../job/history";
import { equal } from "../job/tree";
import { type Correction, corrections } from "./corrections";
import { editor, replace, restore } from "./editor";
import { files } from "./files";
import { attempt, complain, tell } from "./notices";
import { draft, hasUnsavedWork, newLineage, openSaved, saving } from "./saving";
import { Store } from "./store";
import { follow, type Trial, testing } from "./testing";
import { trying } from "./trying";
import { view } from "./view";
import { writing } from "./writing";

export const session = new Store({ isReady: false, isKeeping: false });

interface Kept {
  /** That of the server whose ids it has. */
  token: string;
  draftId: number;
  history: History;
  saving: typeof saving.now;
  view: typeof view.now;
  file?: FileId;
  encoding?: string;
  corrections: Correction[];
  trial: Trial | null;
  writing: typeof writing.now;
  trying: typeof trying.now;
}

const KEY = "flatmill";
/** A draft is sent at each keystroke, so it has only so many earlier texts, and fewer if they are long. */
const DRAFT_TEXTS = 50;
const DRAFT_CHARACTERS = 300_000;
/** A copy of a tab starts with the same storage, so each load takes a new id. */
const draftId = Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
let replacedDraft: number | undefined;
let sentDraft: Draft | null = null;

/** A tab holds the lock of its draft for as long as it is open. */
const lockOf = (id: number) => `${token} ${id}`;
const isInOpenTab = async (id: number) => (await navigator.locks.query()).held?.some(({ name }) => name === lockOf(id));

export const open = () =>
  attempt("Starting…", async () => {
    navigator.locks.request(lockOf(draftId), () => new Promise(() => {}));
    const found = await api.session();
    const kept: Kept | null = JSON.parse(sessionStorage.getItem(KEY) ?? "null");
    files.set({ catalogue: found.catalogue });
    await (kept?.token === token ? resume(kept, found) : begin(found));
    if (found.unreadable) complain(found.unreadable);
    session.set({ isReady: true });
    for (const store of [editor, saving]) store.follow(keepDraft);
    addEventListener("pagehide", keepInTab);
    document.addEventListener("visibilitychange", keepInTab);
    await keepDraft();
  });

async function begin({ toml, version, path, input, draft: left }: Session): Promise<void> {
  const text = toml ?? "";
  saving.set({ path, toml: text, version });
  await restore(beginning({ text, lineage: 0 }));
  if (left && (await isInOpenTab(left.id))) {
    tell({ tone: "info", lines: ["Another tab has unsaved changes to this job."] });
  } else if (left) {
    replacedDraft = left.id;
    if (left.toml !== text) await takeUp(left);
  }
  files.set({ file: input });
  if (editor.now.toml || toml !== null) view.set({ station: "records" });
}

async function takeUp(left: KeptDraft): Promise<void> {
  const { toml, version } = saving.now;
  if (left.history) await restore(left.history as History);
  if (editor.now.toml !== left.toml) await replace(left.toml, newLineage());
  const lineage = left.version ? current(editor.now.history).lineage : newLineage();
  saving.set({ version: left.version ?? version, lineage });
  const isOvertaken = left.version && version && left.version !== version;
  const lines = [
    "This is the job as you left it. It has not been saved.",
    ...(isOvertaken ? ["The job's file has been changed since, so that may be the newer of the two."] : []),
  ];
  tell({ tone: "info", lines, actions: [{ label: toml ? "Open the saved job" : "Discard it", run: discardDraft }] });
}

async function discardDraft(): Promise<void> {
  await openSaved();
  if (!editor.now.toml) view.set({ station: "start" });
}

async function resume(kept: Kept, { toml, version, input }: Session): Promise<void> {
  if (!(await isInOpenTab(kept.draftId))) replacedDraft = kept.draftId;
  trying.set(kept.trying);
  saving.set(kept.saving);
  await restore(kept.history);
  if (kept.saving.path !== null && version !== kept.saving.version && toml !== null) {
    if (hasUnsavedWork()) saving.set({ toml });
    else await openSaved();
  }
  const file = kept.file === undefined ? null : await api.file(kept.file).catch(() => null);
  // The saved job may name another input by now.
  files.set({ file: file?.isOwn ? (input ?? file) : (file ?? input), encoding: kept.encoding });
  corrections.set({ list: kept.corrections });
  writing.set(kept.writing);
  view.set(kept.view);
  const test = kept.trial && (await api.test(kept.trial.test.id).catch(() => null));
  if (kept.trial && test) follow({ ...kept.trial, test }).catch(complain);
}

function keepInTab(): void {
  const { latest } = testing.now;
  const kept: Kept = {
    token,
    draftId,
    history: editor.now.history,
    saving: saving.now,
    view: view.now,
    file: files.now.file?.id,
    encoding: files.now.encoding,
    corrections: corrections.now.list,
    writing: writing.now,
    trying: trying.now,
    trial: latest && { ...latest, test: { ...latest.test, result: null } },
  };
  // The browser's room is small. With none for even one text, a reload finds the draft instead.
  for (const texts of [Infinity, 20, 1]) {
    try {
      sessionStorage.setItem(KEY, JSON.stringify({ ...kept, history: withLastTexts(kept.history, texts) }));
      return;
    } catch {
      sessionStorage.removeItem(KEY);
    }
  }
}

async function keepDraft(): Promise<void> {
  const wanted = editor.now.toml === saving.now.toml ? null : draft();
  if (session.now.isKeeping || (equal(wanted, sentDraft) && replacedDraft === undefined)) return;
  const replaces = replacedDraft;
  [sentDraft, replacedDraft] = [wanted, undefined];
  const texts = Math.ceil(DRAFT_CHARACTERS / (editor.now.toml.length + 1));
  const history = withLastTexts(editor.now.history, Math.min(DRAFT_TEXTS, texts));
  session.set({ isKeeping: true });
  await api.keepDraft(draftId, wanted && { ...wanted, history }, replaces).catch(complainOnce);
  session.set({ isKeeping: false });
  await keepDraft();
}

let hasComplained = false;

function complainOnce(error: unknown): void {
  if (!hasComplained) complain(error);
  hasComplained = true;
}
