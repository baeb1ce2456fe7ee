/** What the whole window answers to: dropped files, shortcuts, coming back to it, and leaving with unsaved work. */
import { corrections } from "../state/corrections";
import { redo, undo } from "../state/editor";
import { chooseFiles, refreshOwnInput } from "../state/files";
import { complain } from "../state/notices";
import { refreshOutside, runCheck } from "../state/preview";
import { hasUnsavedWork, save } from "../state/saving";
import { view } from "../state/view";
import { chooseTable } from "../state/writing";

const SHORTCUTS: Record<string, () => unknown> = { z: undo, "shift+z": redo, y: redo, s: () => save() };

export function listen(): void {
  const drag = (over: boolean) => (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", over);
    const choose = view.now.station === "write" ? chooseTable : chooseFiles;
    if (event.type === "drop") choose([...event.dataTransfer.files]);
  };
  addEventListener("dragover", drag(true));
  addEventListener("dragleave", drag(false));
  addEventListener("drop", drag(false));

  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const action = SHORTCUTS[(event.shiftKey ? "shift+" : "") + key];
    if (!action || event.altKey || !(event.ctrlKey || event.metaKey)) return;
    // A box that is no part of the job has the browser's own undo.
    if (key !== "s" && event.target instanceof Element && event.target.matches("[data-own-undo]")) return;
    event.preventDefault();
    // The start screen shows no job, so it neither saves nor changes one.
    if (view.now.station !== "start") action();
  });

  // The user may have changed files meanwhile.
  addEventListener("focus", () => {
    refreshOwnInput().catch(complain);
    refreshOutside();
    runCheck.refresh(true);
  });

  addEventListener("beforeunload", (event) => {
    if (hasUnsavedWork() || corrections.now.list.length) event.preventDefault();
  });
}
