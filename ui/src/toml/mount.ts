/** Ties a CodeMirror editor to the job's text. Its steps go into the job's one history, with those of the forms. */
import { defaultKeymap } from "@codemirror/commands";
import { Compartment, Transaction } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, type ViewUpdate } from "@codemirror/view";
import type { JobError } from "../api/types";
import { editor, redo, type, undo } from "../state/editor";
import { difference, withChanges, withPlainEnds } from "./changes";
import { LOOKS, markError } from "./looks";

/** Typing after a longer pause is a new step. */
const PAUSE_MS = 700;
/** What the browser's own Edit menu asks for. */
const MENU_COMMANDS: Record<string, () => unknown> = { historyUndo: undo, historyRedo: redo };

/** Names the step to which each change belongs. A step is one word typed, one stretch deleted, or any other change. */
function stepNamer(): (update: ViewUpdate) => string {
  let last = { name: "", time: 0, kind: "", caret: -1, endsWord: false };
  return ({ transactions, startState, state }) => {
    const kind = ["input.type", "delete"].find((name) => transactions.every((one) => one.isUserEvent(name))) ?? "";
    const [before, caret] = [startState.selection.main, state.selection.main.head];
    const endsWord = kind === "input.type" && /\s/.test(state.sliceDoc(caret - 1, caret));
    const isInPlace = before.empty && before.head === last.caret;
    const goesOn =
      kind && kind === last.kind && isInPlace && Date.now() - last.time < PAUSE_MS && (endsWord || !last.endsWord);
    last = { name: goesOn ? last.name : `typing ${Math.random()}`, time: Date.now(), kind, caret, endsWord };
    return last.name;
  };
}

/** Gives the function that removes the editor. */
export function mountEditor(host: HTMLElement): () => void {
  const nameStep = stepNamer();
  const errorMark = new Compartment();
  let text = editor.now.typed;
  let markedError: JobError | null = null;

  const onUpdate = (update: ViewUpdate) => {
    if (!update.docChanged || update.transactions.some((one) => one.annotation(Transaction.remote))) return;
    text = withChanges(text, update.changes, update.startState.doc);
    type(text, nameStep(update));
  };
  const onBeforeInput = ({ inputType }: InputEvent) => MENU_COMMANDS[inputType]?.() !== undefined;
  // In a shadow root CodeMirror adopts its style sheet. In the document it would add a `<style>`, which is forbidden.
  const pane = new EditorView({
    parent: host.attachShadow({ mode: "open" }),
    doc: text,
    extensions: [
      LOOKS,
      lineNumbers(),
      highlightSpecialChars(),
      keymap.of(defaultKeymap),
      errorMark.of([]),
      EditorView.contentAttributes.of({ "aria-label": "The job as TOML", tabindex: "0" }),
      EditorView.updateListener.of(onUpdate),
      EditorView.domEventHandlers({ beforeinput: onBeforeInput }),
    ],
  });

  const showText = () => {
    if (editor.now.typed === text) return;
    text = editor.now.typed;
    const changes = difference(pane.state.doc.toString(), withPlainEnds(text), pane.state.selection.main.head);
    const caret = pane.hasFocus && {
      selection: { anchor: changes.from + changes.insert.length },
      scrollIntoView: true,
    };
    pane.dispatch({ changes, annotations: Transaction.remote.of(true), ...caret });
  };
  const showError = () => {
    const { error, toml } = editor.now;
    if (error === markedError || toml !== text) return;
    const effects = [errorMark.reconfigure(markError(error, pane.state.doc))];
    if (error?.line && error.line !== markedError?.line && !pane.hasFocus) {
      const { from } = pane.state.doc.line(Math.min(error.line, pane.state.doc.lines));
      effects.push(EditorView.scrollIntoView(from, { y: "center" }));
    }
    markedError = error;
    pane.dispatch({ effects });
  };
  showError();
  const unfollow = editor.follow(() => {
    showText();
    showError();
  });
  return () => {
    unfollow();
    pane.destroy();
  };
}
