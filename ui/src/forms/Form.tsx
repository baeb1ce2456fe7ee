import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { KeyPath } from "../api/types";
import { equal, startsWith, tableAt, valueAt } from "../job/tree";
import { Message } from "../parts/Message";
import { edit, editor } from "../state/editor";
import { useStore } from "../state/store";
import { Control, chosen } from "./Control";
import { applies, change, type Key } from "./key";

interface Props {
  /** The table that holds the keys. */
  path: KeyPath;
  /** Every key of that table which a change must keep in step, where the form shows only some. */
  family?: Key[];
}

/** Those of `keys` that apply, or that the job has anyway. */
export function Form({ path, keys, family = keys }: Props & { keys: Key[] }) {
  const { job } = useStore(editor);
  const table = tableAt(job, path);
  return (
    <div class="form">
      {keys
        .filter((key) => key.name in table || applies(key, table, job))
        .map((key) => (
          <Entry key={key.name} of={key} path={path} family={family} />
        ))}
    </div>
  );
}

/** A form that is folded away. It names the keys that the job has, and opens where one is at fault. */
export function MoreSettings(props: Props & { keys: Key[] }) {
  const { job, error } = useStore(editor);
  const { path, keys } = props;
  const ref = useRef<HTMLDetailsElement>(null);
  const isFaulty = keys.some(({ name }) => error && startsWith(error.path, [...path, name]));
  useLayoutEffect(() => {
    if (isFaulty && ref.current) ref.current.open = true;
  }, [isFaulty]);
  const set = keys.filter(({ name }) => name in tableAt(job, path));
  return (
    <details ref={ref}>
      <summary>
        More settings <small>{set.map(({ label }) => label).join(" · ")}</small>
      </summary>
      <Form {...props} />
    </details>
  );
}

/** One key, with its label and its error; or, in a table's cell, alone and named by `cell`. */
export function Entry({ of, path, family = [], cell }: Props & { of: Key; cell?: string }) {
  const id = useId();
  const { job, error } = useStore(editor);
  const own = [...path, of.name];
  const value = valueAt(job, own);
  const fault = error && equal(error.path, own) ? error.message : undefined;
  const note = cell ? undefined : (fault ?? of.hint);
  const detail = of.choices && chosen(of.choices, value)?.detail;
  const control = (
    <Control
      of={of}
      value={value}
      attributes={{ id, "aria-label": cell, "aria-invalid": !!fault, "aria-describedby": note && `${id}-note` }}
      onChange={(next, typing) => edit(change(editor.now.job, path, family, of, next), typing ? own.join() : undefined)}
    />
  );
  if (cell) return control;
  return (
    <div class={`entry ${of.kind === "flag" ? "flag" : ""} ${of.wide ? "wide" : ""}`}>
      <label for={id}>{of.label}</label>
      {control}
      {note && (
        <small id={`${id}-note`} class={fault ? "fault" : undefined}>
          <Message text={note} />
        </small>
      )}
      {detail && <Form path={own} keys={detail} />}
    </div>
  );
}
