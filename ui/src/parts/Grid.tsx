import { useLayoutEffect, useMemo } from "preact/hooks";
import type { Problem, Repair, Table } from "../api/types";
import { labelOf } from "../forms/declared";
import { view } from "../state/view";
import { spelt } from "../text/glyphs";
import { Button } from "./Button";
import { Message } from "./Message";
import { inView, px, reveal, useViewport } from "./viewport";
import { reason } from "./words";

const ROW = 26;
const HEAD = 44;
const GUTTER = 52;
const NUMBERS = /^(integer|decimal|float)/;

const typeName = (type: string): string => labelOf("Field", "type", type);

interface Props {
  table: Table;
  /** Shown in their place among the rows. */
  problems?: Problem[];
  repairs: Repair[];
  chosen?: string;
  onChoose?: (column: string) => void;
}

/** Where each column starts, and where the last ends. */
function edgesOf({ columns, rows }: Table): number[] {
  let edge = 0;
  const ends = columns.map(({ name, type }, index) => {
    const longest = Math.max(
      name.length * 1.25,
      typeName(type).length,
      ...rows.map(({ cells }) => cells[index]?.length ?? 0),
    );
    edge += Math.min(40, Math.ceil(longest)) * 8 + 24;
    return edge;
  });
  return [0, ...ends];
}

/** Typed rows. */
export function Grid({ table, problems, repairs, chosen, onChoose }: Props) {
  const { ref, left, top, width, height } = useViewport();
  const edges = useMemo(() => edgesOf(table), [table]);
  const edge = (index: number) => edges[index] ?? 0;
  const rows = [...table.rows, ...(problems ?? [])].sort(
    (a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.index ?? 0) - (b.index ?? 0),
  );
  const olds = new Map(repairs.map(({ index, field, value }) => [`${index} ${field}`, value ?? ""]));
  const [first, last] = inView(top, height, ROW);
  const shown = table.columns
    .map((column, index) => ({ ...column, index, look: NUMBERS.test(column.type) ? "number" : "" }))
    .filter(({ index }) => edge(index + 1) > left - 200 && edge(index) < left + width + 200);
  const [from, to] = [edge(shown[0]?.index ?? 0), edge((shown.at(-1)?.index ?? -1) + 1)];
  const own = table.columns.findIndex(({ name }) => name === chosen);
  const picked = own >= 0 ? own : table.columns.findIndex(({ name }) => name.startsWith(`${chosen}_1`));
  useLayoutEffect(() => {
    if (picked >= 0) reveal(ref.current, "scrollLeft", edge(picked), edge(picked + 1) + GUTTER);
  }, [picked]);

  const whole = Math.max(width, GUTTER + edge(table.columns.length));
  return (
    <section ref={ref} class="scroller" tabIndex={0} aria-label={`Rows of ${table.record}`}>
      <div
        style={{
          width: px(whole),
          height: px(HEAD + rows.length * ROW),
          padding: `${px(first * ROW)} 0 0 ${px(from)}`,
        }}
      >
        <table class="grid" style={{ width: px(Math.max(GUTTER + to, Math.min(whole, left + width)) - from) }}>
          <thead>
            <tr>
              <th class="gutter">Line</th>
              {shown.map(({ name, type, index, look }) => (
                <th
                  key={index}
                  class={`${look} ${index === picked ? "chosen" : ""}`}
                  style={{ width: px(edge(index + 1) - edge(index)) }}
                >
                  {onChoose ? (
                    <button type="button" onClick={() => onChoose(name)}>
                      {name} <small>{typeName(type)}</small>
                    </button>
                  ) : (
                    <span>
                      {name} <small>{typeName(type)}</small>
                    </span>
                  )}
                </th>
              ))}
              <td class="filler" />
            </tr>
          </thead>
          <tbody>
            {rows.slice(first, last).map((row, offset) => (
              <tr key={first + offset} class={"cells" in row ? undefined : "problem"}>
                <td class="gutter">
                  {"cells" in row ? (
                    row.line
                  ) : (
                    <Button
                      class="link"
                      aria-label={`Show line ${row.line}`}
                      onClick={() => view.set({ finding: row })}
                    >
                      {row.line}
                    </Button>
                  )}
                </td>
                {"cells" in row ? (
                  shown.map(({ name, index, look }) => {
                    const cell = row.cells[index] ?? null;
                    const old = olds.get(`${row.index} ${name}`);
                    return (
                      <td
                        key={index}
                        class={`${look} ${cell === null ? "null" : ""} ${old === undefined ? "" : "repaired"}`}
                        title={old === undefined ? (cell ?? "Empty") : `Repaired from “${old}”`}
                      >
                        {spelt(cell ?? "")}
                      </td>
                    );
                  })
                ) : (
                  <td colSpan={shown.length + 1} title={row.message}>
                    {row.field && <b>{row.field}: </b>}
                    <Message text={reason(row)} />
                  </td>
                )}
                {"cells" in row && <td class="filler" />}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
