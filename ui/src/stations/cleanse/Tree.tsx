import { MARKS, type Mark } from "../../job/marks";
import type { TreeNode } from "../../job/nodes";
import { Panel } from "../../parts/Panel";
import { Rows } from "../../parts/Rows";
import { px } from "../../parts/viewport";
import { view, within } from "../../state/view";

const STEPS: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -10,
  PageDown: 10,
  Home: -Infinity,
  End: Infinity,
};

export function Sign({ mark }: { mark: Mark }) {
  return <span class={`sign ${mark}`} title={MARKS[mark]} />;
}

export function Tree({ nodes, chosen }: { nodes: TreeNode[]; chosen: number }) {
  const choose = (index: number) => view.set({ node: nodes[within(index, nodes)]?.path ?? [] });
  const onKeyDown = (event: KeyboardEvent) => {
    const step = STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    choose(chosen + step);
  };
  const row = ({ kind, label, depth, mark }: TreeNode, index: number) => (
    // biome-ignore lint/a11y: the tree holds the focus and takes the keys
    <div
      key={index}
      id={`node-${index}`}
      role="treeitem"
      class={`row node ${kind}`}
      style={{ paddingLeft: px(12 + depth * 14) }}
      aria-level={depth + 1}
      aria-selected={index === chosen}
      aria-label={mark && `${label}: ${MARKS[mark]}`}
      onClick={() => choose(index)}
    >
      {mark && <Sign mark={mark} />}
      <span>{label}</span>
      {!mark && kind !== "job" && <small> {kind}</small>}
    </div>
  );
  return (
    <Panel title="Records and fields">
      <Rows
        items={nodes}
        row={row}
        chosen={chosen}
        attributes={{
          role: "tree",
          "aria-label": "Records and fields",
          "aria-activedescendant": `node-${chosen}`,
          onKeyDown,
        }}
      />
      <footer class="legend signs">
        {(Object.keys(MARKS) as Mark[]).map((mark) => (
          <span key={mark}>
            <Sign mark={mark} /> {MARKS[mark]}
          </span>
        ))}
      </footer>
    </Panel>
  );
}
