import { Form, MoreSettings } from "../../forms/Form";
import { adjusted, type Key, keyOf, keysOf } from "../../forms/key";
import { MARKS } from "../../job/marks";
import type { TreeNode } from "../../job/nodes";
import { tablesAt } from "../../job/tree";
import { Panel } from "../../parts/Panel";
import { editor } from "../../state/editor";
import { useStore } from "../../state/store";
import { Sign } from "./Tree";

const RESTRICTIONS = keysOf("Field", "restriction");
const TITLES = [...new Set(RESTRICTIONS.flatMap(({ restriction }) => restriction ?? []))];
/** The type is a restriction too, so it can be set here as well. */
const TYPE_KEYS = ["type", "format", "scale"].map((name) => ({ ...keyOf("Field", name), wide: false }));

const MESSAGE_KEYS = ["message", "sensitive"].map((name) => keyOf("Field", name));
/** The field's own keys have the same labels, and stand just above. */
const STRICT_KEYS = keysOf("StrictField").map((key) => ({ ...key, label: `${key.label}, if strict` }));

const keysUnder = (title: string): Key[] => [
  ...(title === "Type" ? TYPE_KEYS : []),
  ...RESTRICTIONS.filter(({ restriction }) => restriction === title),
];

export function Restrictions({ node: { label, path, mark = "free" } }: { node: TreeNode }) {
  const suggestions = tablesAt(useStore(editor).job, ["lookup"]).map(({ name = "" }) => String(name));
  const sign = (
    <span class="legend">
      <span>
        <Sign mark={mark} /> {MARKS[mark]}
      </span>
    </span>
  );
  return (
    <Panel title={label} note="Checked from top to bottom." tools={sign} class="padded restrictions">
      {TITLES.map((title) => (
        <fieldset key={title} class="restriction" aria-label={title}>
          <h3>{title}</h3>
          <Form path={path} keys={adjusted(keysUnder(title), { lookup: { suggestions } })} />
        </fieldset>
      ))}
      <MoreSettings title="Messages" path={path} keys={MESSAGE_KEYS} />
      <MoreSettings title={keyOf("Field", "strict").label} path={[...path, "strict"]} keys={STRICT_KEYS} />
    </Panel>
  );
}
