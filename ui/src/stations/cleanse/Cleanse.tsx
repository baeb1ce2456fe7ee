import type { Problem, Repair } from "../../api/types";
import { MoreSettings } from "../../forms/Form";
import { keyOf, keysOf } from "../../forms/key";
import { TableList } from "../../forms/TableList";
import { nodesOf } from "../../job/nodes";
import { equal } from "../../job/tree";
import { Empty, Panel } from "../../parts/Panel";
import { Previewed } from "../../parts/Previewed";
import { Problems, Repairs } from "../../parts/Problems";
import { editor } from "../../state/editor";
import { useStore } from "../../state/store";
import { view } from "../../state/view";
import { JobCleansing } from "./JobCleansing";
import { Restrictions } from "./Restrictions";
import { Tree } from "./Tree";

export function Cleanse() {
  const nodes = nodesOf(useStore(editor).job);
  const { node: wish } = useStore(view);
  const chosen = Math.max(
    0,
    nodes.findIndex(({ path }) => equal(path, wish)),
  );
  const node = nodes[chosen];
  if (!node || node.kind === "job") {
    return (
      <>
        <Tree nodes={nodes} chosen={chosen} />
        <JobCleansing />
      </>
    );
  }
  const concerns = ({ record, field }: Problem | Repair) =>
    record === node.owner && (node.names?.test(field ?? "") ?? true);
  return (
    <>
      <Tree nodes={nodes} chosen={chosen} />
      <div class="stack">
        {node.kind === "field" ? (
          <Restrictions key={node.path.join()} node={node} />
        ) : (
          <Panel
            title={node.label}
            note={node.kind === "record" && "Checks compare the fields of a record. One that fails rejects it."}
            class="padded checks"
          >
            {node.kind === "record" ? (
              <>
                <TableList path={[...node.path, "checks"]} noun="check" table="Check" />
                <MoreSettings
                  title={keyOf("Record", "strict").label}
                  path={[...node.path, "strict"]}
                  keys={keysOf("StrictRecord")}
                >
                  <TableList path={[...node.path, "strict", "checks"]} noun="strict check" table="Check" />
                </MoreSettings>
              </>
            ) : (
              <Empty>Choose one of its fields.</Empty>
            )}
          </Panel>
        )}
        <div class="pair">
          <Panel title="Problems">
            <Previewed results>
              {({ problems }) => <Problems problems={problems.filter(concerns)} none="No problems here." />}
            </Previewed>
          </Panel>
          <Panel title="Repairs">
            <Previewed results>{({ repairs }) => <Repairs repairs={repairs.filter(concerns)} />}</Previewed>
          </Panel>
        </div>
      </div>
    </>
  );
}
