import { runCheck } from "../state/preview";
import { useStore } from "../state/store";
import { setStrict } from "../state/testing";
import { trying } from "../state/trying";

/** Has the stations and the test apply the job's strict rules, if it has any. */
export function StrictSwitch() {
  const { isStrict } = useStore(trying);
  if (!useStore(runCheck).answer?.hasStrictRules) return null;
  return (
    <label class="switch" title="As --strict does. Writing always applies them.">
      <input
        type="checkbox"
        role="switch"
        checked={isStrict}
        aria-checked={isStrict}
        onChange={({ currentTarget }) => setStrict(currentTarget.checked)}
      />
      Strict rules
    </label>
  );
}
