/** A quoted value, or a key between backticks. */
const PARTS = /("(?:[^"\\]|\\.)*"|`[^`]+`)/;

/** The engine's words, with its keys set as code and its values with all their spaces. */
export function Message({ text }: { text: string }) {
  return (
    <span class="message">
      {text
        .split(PARTS)
        .map((part, index) =>
          index % 2 && part.startsWith("`") ? <code key={index}>{part.slice(1, -1)}</code> : part,
        )}
    </span>
  );
}
