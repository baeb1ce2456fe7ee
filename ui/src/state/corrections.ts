/** What has been typed in place of bad cells and lines. A test reads the file as if it had these. */
import type { FileId, Problem, Target } from "../api/types";
import { tell } from "./notices";
import { Store } from "./store";

export interface Correction {
  file: FileId;
  /** The problem that it answers. */
  problem: Problem;
  target: Target;
  text: string;
  /** Why it cannot be made under the job with this text. */
  refusal?: { why: string; toml: string };
}

export const corrections = new Store({ list: [] as Correction[] });

const isOfRecord = ({ file, line, index }: Problem, { problem, target }: Correction): boolean =>
  problem.file === file && (target.isLine ? problem.line === line : problem.index === index);

/** It takes the place of those that were refused for the same record. */
export function addCorrection(correction: Correction): void {
  const kept = corrections.now.list.filter((old) => !old.refusal || !isOfRecord(correction.problem, old));
  corrections.set({ list: [...kept, correction] });
}

/** A later correction of its line names that line as this one left it. It stays if both are of single cells. */
export function removeCorrection(correction: Correction): void {
  const { list } = corrections.now;
  const { problem, target, refusal } = correction;
  const later = list.slice(list.indexOf(correction) + 1);
  const dependants = target.isLine && !refusal ? later.filter((other) => isOfRecord(problem, other)) : [];
  const canStay = [correction, ...dependants].every((each) => each.target.cell);
  const without = (other: Correction): Correction[] => {
    if (!dependants.includes(other)) return other === correction ? [] : [other];
    return canStay ? [{ ...other, target: { ...other.target, fingerprint: target.fingerprint } }] : [];
  };
  corrections.set({ list: list.flatMap(without) });
  if (dependants.length && !canStay) {
    tell({
      tone: "info",
      lines: [`The later corrections of line ${problem.line} built on that one, and went with it.`],
    });
  }
}
