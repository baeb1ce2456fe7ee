/** How the editor looks. The page's style sheet does not reach into it, but the colours of styles/theme.css do. */
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { type Extension, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { JobError } from "../api/types";

export const LOOKS: Extension = [
  StreamLanguage.define(toml),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.string, color: "var(--good)" },
      { tag: tags.comment, color: "var(--faint)" },
      { tag: tags.atom, color: "var(--accent)" },
    ]),
  ),
  EditorView.theme({
    "&": { height: "100%" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { font: "12px / 19px var(--mono)", fontVariantLigatures: "none", scrollbarWidth: "thin" },
    ".cm-content": { padding: "8px 0 90px", caretColor: "var(--ink)" },
    ".cm-gutters": { border: "0", color: "var(--faint)", background: "var(--paper)" },
    ".cm-lineNumbers .cm-gutterElement": { minWidth: "32px" },
    ".faulty": { position: "relative", background: "var(--bad-tint)" },
    ".faulty::after": {
      content: "attr(data-message)",
      position: "absolute",
      inset: "100% auto auto 6px",
      zIndex: "1",
      maxWidth: "230px",
      padding: "6px 9px",
      border: "1px solid var(--bad)",
      borderRadius: "6px",
      font: "12px / 1.4 system-ui, sans-serif",
      whiteSpace: "normal",
      overflowWrap: "anywhere",
      color: "var(--bad)",
      background: "var(--paper)",
      pointerEvents: "none",
    },
    mark: { color: "var(--bad)", background: "none", boxShadow: "0 2px var(--bad)" },
  }),
];

/** Marks the line and the characters that are wrong, and says why. The marks follow the text as it is typed. */
export function markError(error: JobError | null, text: Text): Extension {
  if (!error?.line) return [];
  const line = text.line(Math.min(error.line, text.lines));
  const [from = 0, to = 0] =
    error.mark?.map((column) => line.from + [...line.text].slice(0, column).join("").length) ?? [];
  const marks = [
    Decoration.line({ class: "faulty", attributes: { "data-message": error.message } }).range(line.from),
    ...(from < to ? [Decoration.mark({ tagName: "mark" }).range(from, to)] : []),
  ];
  return [
    StateField.define<DecorationSet>({
      create: () => Decoration.set(marks, true),
      update: (set, { changes }) => set.map(changes),
      provide: (field) => EditorView.decorations.from(field),
    }),
    EditorView.contentAttributes.of({ "aria-invalid": "true", "aria-description": error.message }),
  ];
}
