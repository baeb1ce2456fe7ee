import { useLayoutEffect, useState } from "preact/hooks";
import type { Span } from "../api/types";
import { IconButton } from "../parts/Button";
import { Message } from "../parts/Message";
import { inView, px, reveal, useViewport } from "../parts/viewport";
import { editor, write } from "../state/editor";
import { useStore } from "../state/store";

const LINE = 19;
const TOKENS = /("(?:[^"\\]|\\.)*"|'[^']*'|#.*|^\s*\[.*\]\s*$)/;
const LOOKS: Record<string, string> = { '"': "string", "'": "string", "#": "comment", "[": "heading" };

const coloured = (line: string) =>
  line.split(TOKENS).map((part, index) => (
    <span key={index} class={index % 2 ? LOOKS[part.trim().charAt(0)] : undefined}>
      {part}
    </span>
  ));

function marked(line: string, [from, to]: Span) {
  const characters = [...line];
  return [
    characters.slice(0, from).join(""),
    <mark key="mark">{characters.slice(from, to).join("")}</mark>,
    characters.slice(to).join(""),
  ];
}

/** The job's text: a see-through text box over a coloured copy of the lines in view. */
export function Toml() {
  const { typed, toml, error } = useStore(editor);
  const { ref, left, top, height } = useViewport<HTMLTextAreaElement>();
  const [first, last] = inView(top, height, LINE);
  const [isWide, setWide] = useState(false);
  const errorLine = error?.line ?? null;
  useLayoutEffect(() => {
    if (errorLine && document.activeElement !== ref.current)
      reveal(ref.current, "scrollTop", (errorLine - 1) * LINE, (errorLine + 6) * LINE);
  }, [errorLine]);
  return (
    <aside class={`panel toml ${isWide ? "wide" : ""}`} aria-label="TOML">
      <header>
        <h2>TOML</h2>
        <span class="note">The job, as it is saved.</span>
        <IconButton
          icon={isWide ? "next" : "previous"}
          label={isWide ? "Make the TOML narrow" : "Make the TOML wide"}
          onClick={() => setWide(!isWide)}
        />
      </header>
      <div class="body">
        <div class="copy" aria-hidden="true" style={{ top: px(first * LINE - top) }}>
          {typed
            .split("\n")
            .slice(first, last)
            .map((line, index) => {
              const number = first + index + 1;
              return (
                <div key={number} class={number === errorLine ? "faulty" : undefined}>
                  <i>{number}</i>
                  <code style={{ marginLeft: px(-left) }}>
                    {number === errorLine && error?.mark && typed === toml ? marked(line, error.mark) : coloured(line)}
                  </code>
                </div>
              );
            })}
        </div>
        <textarea
          ref={ref}
          aria-label="The job as TOML"
          aria-invalid={errorLine !== null}
          aria-describedby={errorLine ? "toml-error" : undefined}
          wrap="off"
          spellcheck={false}
          value={typed}
          onInput={({ currentTarget }) => write(currentTarget.value, "toml")}
        />
        {errorLine && (
          <p id="toml-error" class="bubble" style={{ top: px(errorLine * LINE - top + 12) }}>
            <Message text={error?.message ?? ""} />
          </p>
        )}
      </div>
    </aside>
  );
}
