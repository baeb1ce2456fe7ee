/** What has been typed in place of bad cells and lines. A test reads the file as if it had these. */
import type { FileId, Problem, Target } from "../api/types";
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

/** The later corrections of its line build on it, and so go too. */
export function removeCorrection(correction: Correction): void {
  const { list } = corrections.now;
  const buildsOnIt = (other: Correction, index: number) =>
    correction.target.isLine &&
    !correction.refusal &&
    index > list.indexOf(correction) &&
    isOfRecord(correction.problem, other);
  corrections.set({ list: list.filter((other, index) => other !== correction && !buildsOnIt(other, index)) });
}
