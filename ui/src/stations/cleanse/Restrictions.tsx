import { Form } from "../../forms/Form";
import { type Key, keyOf, keysOf } from "../../forms/key";
import { MARKS } from "../../job/marks";
import type { TreeNode } from "../../job/nodes";
import { Panel } from "../../parts/Panel";
import { Sign } from "./Tree";

const RESTRICTIONS = keysOf("Field", "restriction");
const TITLES = [...new Set(RESTRICTIONS.flatMap(({ restriction }) => restriction ?? []))];
/** The type is a restriction too, so it can be set here as well. */
const TYPE_KEYS = ["type", "format", "scale"].map((name) => ({ ...keyOf("Field", name), wide: false }));

const keysUnder = (title: string): Key[] => [
  ...(title === "Type" ? TYPE_KEYS : []),
  ...RESTRICTIONS.filter(({ restriction }) => restriction === title),
];

export function Restrictions({ node: { label, path, mark = "free" } }: { node: TreeNode }) {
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
          <Form path={path} keys={keysUnder(title)} />
        </fieldset>
      ))}
    </Panel>
  );
}
