/** The job's `[params]`. A name or a value that cannot be written waits in its box. */
import { useRef, useState } from "preact/hooks";
import type { Parameter, ParameterType } from "../../api/types";
import { PARAMETER_TYPES } from "../../job/parameters";
import { renamingParameter } from "../../job/rename";
import { freeName, isTable, put, tableAt } from "../../job/tree";
import { Button, IconButton } from "../../parts/Button";
import { Message } from "../../parts/Message";
import { edit, editor, take } from "../../state/editor";
import { useStore } from "../../state/store";

export function Parameters() {
  const { job, error } = useStore(editor);
  const params = tableAt(job, ["params"]);
  const names = Object.keys(params);
  // A renamed key goes to the end of its table, but its row must stay under the cursor.
  const order = useRef<string[]>([]);
  order.current = [...new Set([...order.current.filter((name) => names.includes(name)), ...names])];
  const rename = (index: number, from: string, to: string) => {
    edit(renamingParameter(job, from, to));
    order.current[index] = to;
  };
  const add = () => {
    const name = freeName(
      "value",
      names.map((name) => ({ name })),
    );
    edit([put(["params", name], { $type: "text", $text: "" })]);
  };
  return (
    <fieldset class="named parameters" aria-label="Parameters">
      {names.length > 0 && (
        <p class="hint">
          An expression reads each as <code>params.name</code>, and <code>--set name=value</code> overrides it.
        </p>
      )}
      {order.current.map((name, index) => {
        const value = params[name];
        const parameter = isTable(value) && "$type" in value ? value : { $type: "text", $text: JSON.stringify(value) };
        return (
          <Row
            key={index}
            number={index + 1}
            name={name}
            names={names}
            value={parameter as Parameter}
            onRename={(to) => rename(index, name, to)}
          />
        );
      })}
      {error?.path[0] === "params" && (
        <small class="error-text">
          <Message text={error.message} />
        </small>
      )}
      <Button icon="add" onClick={add}>
        Add a parameter
      </Button>
    </fieldset>
  );
}

interface RowProps {
  number: number;
  name: string;
  /** Those of all parameters. */
  names: string[];
  value: Parameter;
  onRename: (to: string) => void;
}

function Row({ number, name, names, value: { $type, $text }, onRename }: RowProps) {
  const [typedName, setTypedName] = useState<string | null>(null);
  /** A value that does not fit the type. */
  const [unfit, setUnfit] = useState<string | null>(null);
  const [visit, setVisit] = useState(Math.random);
  const path = ["params", name];
  const { fits, example } = PARAMETER_TYPES[$type];
  const isTaken = typedName !== null && typedName !== name && names.includes(typedName);
  const finishName = () => {
    if (typedName && typedName !== name && !isTaken) onRename(typedName);
    setTypedName(null);
  };
  const setType = (type: ParameterType) => {
    const other = PARAMETER_TYPES[type];
    edit([put(path, { $type: type, $text: other.fits($text) ? $text : other.example })]);
  };
  const setText = (text: string) => {
    setUnfit(fits(text) ? null : text);
    if (fits(text)) take({ operations: [put(path, { $type, $text: text })], run: `${path} ${visit}` });
  };
  const box = { type: "text", autocomplete: "off", spellcheck: false } as const;
  return (
    <div>
      <input
        {...box}
        aria-label={`Name of parameter ${number}`}
        aria-invalid={isTaken}
        value={typedName ?? name}
        onInput={({ currentTarget }) => setTypedName(currentTarget.value)}
        onBlur={finishName}
        onKeyDown={({ key }) => key === "Enter" && finishName()}
      />
      <select
        aria-label={`Type of parameter ${number}`}
        value={$type}
        onChange={({ currentTarget }) => setType(currentTarget.value as ParameterType)}
      >
        {Object.entries(PARAMETER_TYPES).map(([type, { label }]) => (
          <option key={type} value={type}>
            {label}
          </option>
        ))}
      </select>
      <input
        {...box}
        aria-label={`Value of parameter ${number}`}
        aria-invalid={unfit !== null}
        value={unfit ?? $text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onBlur={() => {
          setUnfit(null);
          setVisit(Math.random());
        }}
      />
      <IconButton icon="remove" label={`Remove parameter ${number}`} onClick={() => edit([put(path, undefined)])} />
      {isTaken && <small class="error-text">Another parameter has this name.</small>}
      {unfit !== null && (
        <small class="error-text">
          Type it like {example}. The job still has {$text}.
        </small>
      )}
    </div>
  );
}
