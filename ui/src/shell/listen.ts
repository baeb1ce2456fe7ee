/** What the whole window answers to: dropped files, shortcuts, and leaving with unsaved work. */
import { editor, redo, undo } from "../state/editor";
import { chooseFile, files, save } from "../state/files";

const SHORTCUTS: Record<string, () => unknown> = { z: undo, "shift+z": redo, y: redo, s: () => save() };

export function listen(): void {
  const drag = (over: boolean) => (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", over);
    const file = event.type === "drop" && event.dataTransfer.files[0];
    if (file) chooseFile(file);
  };
  addEventListener("dragover", drag(true));
  addEventListener("dragleave", drag(false));
  addEventListener("drop", drag(false));

  addEventListener("keydown", (event) => {
    const action = SHORTCUTS[(event.shiftKey ? "shift+" : "") + event.key.toLowerCase()];
    if (!action || event.altKey || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    action();
  });

  addEventListener("beforeunload", (event) => {
    if (editor.now.typed !== files.now.saved) event.preventDefault();
  });
}
