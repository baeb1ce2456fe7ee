import type { Problem, Repair } from "../api/types";
import { spelt } from "../text/glyphs";
import { Message } from "./Message";
import { Empty } from "./Panel";
import { reason, sentence } from "./words";

/** How much of a record is shown on each side of its bad cell. */
const CONTEXT = 40;

function LineAndField({ of: { line, field, record, error } }: { of: Problem | Repair }) {
  return (
    <p class="where">
      <b>Line {line}</b>
      <span>{field ?? record}</span>
      <span class="badge">{sentence(error)}</span>
    </p>
  );
}

function Excerpt({ text, mark }: { text: string; mark: Problem["mark"] }) {
  const characters = [...text];
  const [from, to] = mark ?? [0, 0];
  const [start, end] = [Math.max(0, from - CONTEXT), to + CONTEXT * (mark ? 1 : 3)];
  const part = (a: number, b: number) => spelt(characters.slice(a, b).join(""));
  return (
    <p class="excerpt">
      {start > 0 && "…"}
      {part(start, from)}
      {mark && <mark>{part(from, to) || " "}</mark>}
      {part(to, end)}
      {end < characters.length && "…"}
    </p>
  );
}

export function Problems({ problems, none }: { problems: Problem[]; none: string }) {
  if (!problems.length) return <Empty>{none}</Empty>;
  return (
    <ul class="scroller record-list bad" tabIndex={0} aria-label="Problems">
      {problems.map((problem, index) => (
        <li key={index}>
          <LineAndField of={problem} />
          {problem.text !== null && <Excerpt text={problem.text} mark={problem.mark} />}
          <p title={problem.message}>
            <Message text={reason(problem)} />
          </p>
        </li>
      ))}
    </ul>
  );
}

export function Repairs({ repairs }: { repairs: Repair[] }) {
  if (!repairs.length) return <Empty>Nothing was repaired.</Empty>;
  return (
    <ul class="scroller record-list repaired" tabIndex={0} aria-label="Repairs">
      {repairs.map((repair, index) => (
        <li key={index}>
          <LineAndField of={repair} />
          <p class="change">
            {repair.value ? <del>{spelt(repair.value)}</del> : <i>empty</i>} → <ins>{spelt(repair.repaired)}</ins>
          </p>
        </li>
      ))}
    </ul>
  );
}
