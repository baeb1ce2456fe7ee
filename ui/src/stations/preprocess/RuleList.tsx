import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { JsonTable } from "../../api/types";
import { SPELLINGS } from "../../forms/spellings";
import { IconButton } from "../../parts/Button";
import { edit } from "../../state/editor";
import { view } from "../../state/view";
import { ruleTitle } from "./rules";

export const RULES = ["preprocess", "rules"];
const STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

interface Props {
  rules: JsonTable[];
  chosen: number;
  /** The chosen rule's form. */
  children: ComponentChildren;
}

export function RuleList({ rules, chosen, children }: Props) {
  const list = useRef<HTMLOListElement>(null);
  const moved = useRef<number | null>(null);
  const [drag, setDrag] = useState<{ from: number; to: number } | null>(null);

  useLayoutEffect(() => {
    if (moved.current !== null) list.current?.children[moved.current]?.querySelector("button")?.focus();
    moved.current = null;
  });
  const move = (from: number, to: number) => {
    if (to === from || !rules[to]) return;
    moved.current = to;
    edit([{ op: "move", path: [...RULES, from], to }]);
    view.set({ rule: to });
  };
  const indexAt = ({ clientY }: PointerEvent) =>
    Math.max(
      0,
      [...(list.current?.children ?? [])].findLastIndex((item) => item.getBoundingClientRect().top <= clientY),
    );
  const look = (index: number) => {
    if (drag?.from === index) return "lifted";
    return drag?.to === index ? (drag.to < drag.from ? "lands-above" : "lands-below") : "";
  };

  return (
    <ol ref={list} class="rules" aria-label="Rules in order">
      {rules.map(({ rule, ...keys }, index) => (
        <li key={index} class={`${index === chosen ? "chosen" : ""} ${look(index)}`}>
          <IconButton
            icon="grip"
            label={`Move rule ${index + 1}: drag, or press the up or down arrow`}
            onKeyDown={(event) => {
              const step = STEPS[event.key];
              if (!step) return;
              event.preventDefault();
              move(index, index + step);
            }}
            onPointerDown={(event) => {
              event.currentTarget.setPointerCapture(event.pointerId);
              setDrag({ from: index, to: index });
            }}
            onPointerMove={(event) => drag && setDrag({ from: index, to: indexAt(event) })}
            onPointerUp={(event) => move(index, indexAt(event))}
            onLostPointerCapture={() => setDrag(null)}
          />
          <button
            type="button"
            class="title"
            aria-expanded={index === chosen}
            onClick={() => view.set({ rule: index })}
          >
            {ruleTitle(String(rule))}{" "}
            {index !== chosen && <small>{Object.values(keys).map(SPELLINGS.escaped.show).join(" · ")}</small>}
          </button>
          <IconButton
            icon="remove"
            label={`Remove rule ${index + 1}`}
            onClick={() => edit([{ op: "remove", path: [...RULES, index] }])}
          />
          {index === chosen && children}
        </li>
      ))}
    </ol>
  );
}
