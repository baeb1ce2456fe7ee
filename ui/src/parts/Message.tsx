import { withControlNames } from "./controlNames";

const VALUE = /("(?:[^"\\]|\\.)*")/;
/** A quoted value, or a key between backticks. */
const VALUE_OR_KEY = /("(?:[^"\\]|\\.)*"|`[^`]+`)/;

/** The engine's words, with the page's controls named, its keys set as code, and its values just as they are. */
export function Message({ text }: { text: string }) {
  const reworded = text.split(VALUE).map((part, index) => (index % 2 ? part : withControlNames(part)));
  return (
    <span class="message">
      {reworded
        .join("")
        .split(VALUE_OR_KEY)
        .map((part, index) =>
          index % 2 && part.startsWith("`") ? <code key={index}>{part.slice(1, -1)}</code> : part,
        )}
    </span>
  );
}
