/**
 * Opens the page with the work as it was left, and keeps that work.
 *
 * All of it is kept in the tab, for a reload. The unsaved job is also given to the server, for a new tab or a restart.
 */
import { api, token } from "../api/client";
import type { Draft, FileId, Session } from "../api/types";
import { beginning, type History, withLastTexts } from "../job/history";
import { equal } from "../job/tree";
import { type Correction, corrections } from "./corrections";
import { editor, replace, restore } from "./editor";
import { files } from "./files";
import { attempt, complain, tell } from "./notices";
import { draft, hasUnsavedWork, newLineage, openSaved, saving } from "./saving";
import { Store } from "./store";
import { follow, type Trial, testing } from "./testing";
import { view } from "./view";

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
}

const KEY = "flatmill";
/** A copy of a tab starts with the same storage, so each load takes a new id. */
const draftId = Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
let replacedDraft: number | undefined;
let sentDraft: Draft | null = null;

export const open = () =>
  attempt("Starting…", async () => {
    const found = await api.session();
    const kept: Kept | null = JSON.parse(sessionStorage.getItem(KEY) ?? "null");
    files.set({ catalogue: found.catalogue });
    await (kept?.token === token ? resume(kept, found) : begin(found));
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
  replacedDraft = left?.id;
  if (left && left.toml !== text) {
    await replace(left.toml, left.version ? 0 : newLineage());
    saving.set({ version: left.version ?? version });
    const actions = [{ label: toml === null ? "Discard it" : "Open the saved job", run: discardDraft }];
    tell({ tone: "info", lines: ["This is the job as you left it. It has not been saved."], actions });
  }
  files.set({ file: input });
  if (editor.now.toml || toml !== null) view.set({ station: "records" });
}

async function discardDraft(): Promise<void> {
  await openSaved();
  if (!editor.now.toml) view.set({ station: "start" });
}

async function resume(kept: Kept, { toml, version, input }: Session): Promise<void> {
  replacedDraft = kept.draftId;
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
  session.set({ isKeeping: true });
  await api.keepDraft(draftId, wanted, replaces).catch(complainOnce);
  session.set({ isKeeping: false });
  await keepDraft();
}

let hasComplained = false;

function complainOnce(error: unknown): void {
  if (!hasComplained) complain(error);
  hasComplained = true;
}
