import type { KeyPath } from "../api/types";
import { Store } from "./store";

export type Station =
  | "start"
  | "job"
  | "input"
  | "preprocess"
  | "headers"
  | "records"
  | "cleanse"
  | "filter"
  | "clean"
  | "rejected"
  | "test";

/** What is chosen in a job. Lists are indexed from 0. */
export const NOTHING_CHOSEN = { rule: 0, header: 0, record: 0, field: 0, node: [] as KeyPath };

export const view = new Store({ station: "start" as Station, showToml: true, ...NOTHING_CHOSEN });

/** The choice that is still there when its list has shrunk. */
export const within = (index: number, list: unknown[]): number => Math.max(0, Math.min(index, list.length - 1));
