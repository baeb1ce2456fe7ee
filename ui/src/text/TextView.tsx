import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Line, Text } from "../api/types";
import { Empty } from "../parts/Panel";
import { inView, px, reveal, useViewport } from "../parts/viewport";
import { columnsOf } from "./columns";
import { across, CELL, GUTTER, LINE, type Stretch } from "./geometry";
import { cells, endName } from "./glyphs";
import { type Pointer, usePointing } from "./pointing";

export interface Shade extends Stretch {
  look: string;
}

interface Props {
  label: string;
  text: Text;
  pointer?: Pointer;
  /** Drawn behind the text; one with no row runs down every line. One that looks "chosen" is kept in view. */
  shades?: Shade[];
  /** Drawn above the ruler, for the columns in view. */
  band?: (from: number, to: number) => ComponentChildren;
  lineLook?: (line: Line) => string;
  /** Whether a column holds a stored number. */
  isStored?: (line: Line, column: number) => boolean;
}

/** Monospaced lines under a ruler. */
export function TextView(props: Props) {
  return props.text.lines.length ? <Lines {...props} /> : <Empty>There is no text.</Empty>;
}

function Lines({ label, text, pointer, shades = [], band, lineLook, isStored = () => false }: Props) {
  const { ref, left, top, width, height } = useViewport();
  const body = useRef<HTMLDivElement>(null);
  const characters = useMemo(() => text.lines.map(columnsOf), [text]);
  const columns = Math.max(...characters.map((line) => line.length), ...shades.map(({ to }) => to));
  const { caret, onLines, onRuler } = usePointing(pointer, ref, body, columns);
  const [first, last] = inView(top, height, LINE);
  const [from, to] = inView(left, width, CELL);
  const tens = Array.from(
    { length: Math.ceil((to - from) / 10) },
    (_, index) => (Math.floor(from / 10) + index + 1) * 10,
  );
  const gripped = pointer?.grips?.(caret.from) ?? false;
  const selection = {
    row: caret.row,
    from: Math.min(caret.from, caret.to),
    to: Math.max(caret.from, caret.to),
    look: "selection",
  };

  const chosen = shades.find(({ look }) => look.includes("chosen"));
  useLayoutEffect(() => {
    if (chosen && (chosen.to < from || chosen.from > to - 16)) {
      reveal(ref.current, "scrollLeft", chosen.from * CELL, GUTTER + chosen.to * CELL);
    }
  }, [chosen?.from]);

  const slider = pointer && {
    role: "slider" as const,
    tabIndex: 0,
    "aria-label": pointer.label,
    "aria-valuemin": 0,
    "aria-valuemax": columns,
    "aria-valuenow": caret.to,
  };
  return (
    <section
      ref={ref}
      class={`scroller text-view ${pointer ? "pointable" : ""} ${gripped ? "gripped" : ""}`}
      tabIndex={0}
      aria-label={label}
    >
      <div class="sheet" style={{ width: px(GUTTER + (columns + 8) * CELL) }}>
        <div class="head">
          {band && <div class="band">{band(from, to)}</div>}
          <div class="ruler" {...slider} {...onRuler}>
            {tens.map((ten) => (
              <span key={ten} style={across(ten - 6, ten)}>
                {ten}
              </span>
            ))}
            {pointer && (
              <b class="caret" style={across(caret.to, caret.to)}>
                <span>{caret.to}</span>
              </b>
            )}
          </div>
        </div>
        <div
          ref={body}
          class="lines"
          style={{ height: px(text.lines.length * LINE), paddingTop: px(first * LINE) }}
          {...onLines}
        >
          {[...shades, ...(gripped || caret.from === caret.to ? [] : [selection])]
            .filter((shade) => shade.to >= from && shade.from <= to)
            .map(({ row, look, ...span }, index) => (
              <div
                key={index}
                class={`shade ${look}`}
                style={{
                  ...across(span.from, span.to),
                  ...(row === null ? {} : { top: px(row * LINE), height: px(LINE) }),
                }}
              />
            ))}
          {pointer && <div class="caret" style={across(caret.to, caret.to)} />}
          {text.lines.slice(first, last).map((line, index) => {
            const own = characters[first + index] ?? [];
            return (
              <div key={first + index} class={`line ${lineLook?.(line) ?? ""}`}>
                <span class="gutter">{line.number}</span>
                <span class="characters" style={{ marginLeft: px(Math.min(from, own.length) * CELL) }}>
                  {cells({ line, columns: own, from, to, isStored: (column) => isStored(line, column) })}
                </span>
                {own.length <= to && (line.cut || line.end) && (
                  <span class="end">{line.cut ? "…" : endName(line.end)}</span>
                )}
              </div>
            );
          })}
        </div>
      </div>
    </section>
  );
}
