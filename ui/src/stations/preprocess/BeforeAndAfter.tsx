import type { JsonTable, KeyPath, Text } from "../../api/types";
import { put } from "../../job/tree";
import { Panel } from "../../parts/Panel";
import { Previewed } from "../../parts/Previewed";
import { edit } from "../../state/editor";
import type { Stretch } from "../../text/geometry";
import { TextView } from "../../text/TextView";
import { POINTED_KEYS, type Pointing } from "./rules";

const HINTS: Record<Pointing, string> = {
  offset: "Click in the text to set the place.",
  column: "Click where a line should end.",
  text: "Drag over text to use it.",
  range: "Drag over what should go.",
};

/** The keys that pointing at a stretch of text gives a rule. */
function pointed([key, how]: [string, Pointing], { lines }: Text, stretch: Stretch): JsonTable {
  const row = stretch.row ?? 0;
  const from = Math.min(stretch.from, stretch.to);
  const to = Math.max(stretch.from, stretch.to);
  const above = lines.slice(0, row);
  const characters = [...(lines[row]?.text ?? "")];
  const start = above.reduce((sum, { text, end }) => sum + [...text, ...end].length, 0);
  const offset = (column: number) => start + Math.min(column, characters.length);
  if (how === "column") return { [key]: to };
  if (how === "text") return from < to ? { [key]: characters.slice(from, to).join("") } : {};
  // Past a line that is shown only in part, offsets are not known.
  if (above.some(({ cut }) => cut)) return {};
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
      onPoint: (stretch: Stretch) =>
        edit(Object.entries(pointed(point, text, stretch)).map(([key, value]) => put([...path, key], value))),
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
