import { Form } from "../../forms/Form";
import { MARKS } from "../../job/marks";
import type { TreeNode } from "../../job/nodes";
import { RESTRICTIONS } from "../../keys/cleanse";
import { FIELD_FAMILY, FIELD_KEYS } from "../../keys/field";
import { Panel } from "../../parts/Panel";
import { Sign } from "./Tree";

const TYPE_KEYS = FIELD_KEYS.filter(({ name }) => ["type", "format", "scale"].includes(name)).map((key) => ({
  ...key,
  wide: false,
}));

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
      {RESTRICTIONS.map(({ title, keys }) => (
        <fieldset key={title} class="restriction" aria-label={title}>
          <h3>{title}</h3>
          <Form path={path} keys={title === "Type" ? [...TYPE_KEYS, ...keys] : keys} family={FIELD_FAMILY} />
        </fieldset>
      ))}
    </Panel>
  );
}
