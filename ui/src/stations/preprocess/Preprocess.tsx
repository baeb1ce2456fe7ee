import type { Operation } from "../../api/types";
import { Form, Settings } from "../../forms/Form";
import { keysOf } from "../../forms/key";
import { append, put, tablesAt, valueAt } from "../../job/tree";
import { Button } from "../../parts/Button";
import { Panel } from "../../parts/Panel";
import { edit, editor } from "../../state/editor";
import { useStore } from "../../state/store";
import { view, within } from "../../state/view";
import { BeforeAndAfter } from "./BeforeAndAfter";
import { RULES, RuleList } from "./RuleList";
import { blankRule, RULE_NAMES, ruleKeys, ruleTitle } from "./rules";

const ENABLED = ["preprocess", "enabled"];

/** With no `enabled`, pre-processing is on if there are rules. */
const switching = (isOn: boolean, hasRules: boolean): Operation =>
  isOn === hasRules ? { op: "remove", path: ENABLED, default: isOn } : put(ENABLED, isOn);

export function Preprocess() {
  const { job } = useStore(editor);
  const rules = tablesAt(job, RULES);
  const chosen = within(useStore(view).rule, rules);
  const rule = rules[chosen];
  const isOn = (valueAt(job, ENABLED) ?? rules.length > 0) === true;
  const keys = ruleKeys(String(rule?.rule));

  const toggle = (
    <label class="switch">
      <input
        type="checkbox"
        role="switch"
        checked={isOn}
        aria-checked={isOn}
        onChange={() => edit([switching(!isOn, rules.length > 0)])}
      />
      Enabled
    </label>
  );
  return (
    <>
      <Panel title="Rules" tools={toggle} class="padded">
        {rule ? (
          <RuleList rules={rules} chosen={chosen}>
            <Form key={chosen} path={[...RULES, chosen]} keys={keys} />
          </RuleList>
        ) : (
          <p class="hint">
            Rules tidy a file before it is read, one after the other. The file itself is never changed.
          </p>
        )}
        {rule && !isOn && <p class="hint">Pre-processing is off: these rules are kept, and skipped.</p>}
        <details class="picker" open={!rule}>
          <summary>Add a rule</summary>
          {RULE_NAMES.map((name) => (
            <Button
              key={name}
              class="quiet"
              icon="add"
              onClick={({ currentTarget }) => {
                edit([...(rule ? [] : [switching(true, true)]), append(job, RULES, blankRule(name))]);
                view.set({ rule: rules.length });
                currentTarget.closest("details")?.querySelector("summary")?.focus();
                currentTarget.closest("details")?.removeAttribute("open");
              }}
            >
              {ruleTitle(name)}
            </Button>
          ))}
        </details>
        <Settings path={["preprocess"]} keys={keysOf("Preprocess")} />
      </Panel>
      <BeforeAndAfter rule={rule} path={[...RULES, chosen]} />
    </>
  );
}
