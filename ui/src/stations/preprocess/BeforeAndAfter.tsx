import type { JsonTable, KeyPath, Text } from "../../api/types";
import { put } from "../../job/tree";
import { Panel } from "../../parts/Panel";
import { Previewed } from "../../parts/Previewed";
import { edit } from "../../state/editor";
import { complain } from "../../state/notices";
import type { Stretch } from "../../text/geometry";
import type { Lines } from "../../text/lines";
import { TextView } from "../../text/TextView";
import { POINTED_KEYS, type Pointing } from "./rules";

const HINTS: Record<Pointing, string> = {
  offset: "Click in the text to set the place.",
  column: "Click where a line should end.",
  text: "Drag over text to use it.",
  range: "Drag over what should go.",
};

/** The keys that pointing at a stretch of text gives a rule. */
function pointed([key, how]: [string, Pointing], start: Text, stretch: Stretch, lines: Lines): JsonTable {
  const row = stretch.row ?? 0;
  const from = Math.min(stretch.from, stretch.to);
  const to = Math.max(stretch.from, stretch.to);
  const characters = [...(lines.at(row)?.text ?? "")];
  if (how === "column") return { [key]: to };
  if (how === "text") return from < to ? { [key]: characters.slice(from, to).join("") } : {};

  const above = start.lines.slice(0, row);
  if (row >= start.lines.length || above.some(({ cut }) => cut)) {
    complain("A place so far into the file cannot be picked. Type its number in the rule instead.");
    return {};
  }
  const lineStart = above.reduce((sum, { text, end }) => sum + [...text, ...end].length, 0);
  const offset = (column: number) => lineStart + Math.min(column, characters.length);
  if (how === "offset") return { [key]: offset(to) };
  return from < to ? { from_offset: offset(from), to_offset: offset(to) } : {};
}

export function BeforeAndAfter({ rule, path }: { rule: JsonTable | undefined; path: KeyPath }) {
  if (!rule) {
    return (
      <Panel title="The file as it is">
        <Previewed>{({ raw }) => <TextView label="Raw text" text={raw} />}</Previewed>
      </Panel>
    );
  }
  const point = POINTED_KEYS[String(rule.rule)];
  const pointer = (text: Text) =>
    point && {
      label: HINTS[point[1]],
      onPoint: (stretch: Stretch, lines: Lines) =>
        edit(Object.entries(pointed(point, text, stretch, lines)).map(([key, value]) => put([...path, key], value))),
    };
  return (
    <div class="stack">
      <Panel title="Before this rule" note={point && HINTS[point[1]]}>
        <Previewed>
          {(preview) => {
            const text = preview.rule?.before ?? preview.raw;
            return <TextView label="Text before" text={text} pointer={pointer(text)} />;
          }}
        </Previewed>
      </Panel>
      <Panel title="After this rule">
        <Previewed>{(preview) => preview.rule && <TextView label="Text after" text={preview.rule.after} />}</Previewed>
      </Panel>
    </div>
  );
}
