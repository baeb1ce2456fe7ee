/** Carries changes between the job's text and the editor's, in which every line ends in one character. */
import type { ChangeSet, Text } from "@codemirror/state";

const LINE_END = /\r\n?|\n/g;

export const withPlainEnds = (text: string): string => text.replace(LINE_END, "\n");

/** `text`, which the editor held as `before`, with its changes. Line ends stay, and a new one is like the first. */
export function withChanges(text: string, changes: ChangeSet, before: Text): string {
  const ends = [...text.matchAll(LINE_END)];
  const offsetOf = (position: number) => {
    const line = before.lineAt(position);
    const end = ends[line.number - 2];
    return (end ? end.index + end[0].length : 0) + position - line.from;
  };
  let changed = "";
  let copied = 0;
  changes.iterChanges((from, to, _from, _to, inserted) => {
    changed += text.slice(copied, offsetOf(from)) + inserted.sliceString(0, undefined, ends[0]?.[0]);
    copied = offsetOf(to);
  });
  return changed + text.slice(copied);
}

/** The one smallest change from `old` to `now`. Of several such, it is the one that ends nearest to the caret. */
export function difference(old: string, now: string, caret: number): { from: number; to: number; insert: string } {
  const shorter = Math.min(old.length, now.length);
  let [start, end] = [0, 0];
  const endsAgree = () => start + end < shorter && old[old.length - end - 1] === now[now.length - end - 1];
  while (old.length - end > caret && endsAgree()) end++;
  while (start + end < shorter && old[start] === now[start]) start++;
  while (endsAgree()) end++;
  return { from: start, to: old.length - end, insert: now.slice(start, now.length - end) };
}
