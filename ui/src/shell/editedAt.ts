import type { KeyPath } from "../api/types";
import { keysOf } from "../forms/key";
import type { Station, view } from "../state/view";

const OWNERS: Record<string, Station> = {
  name: "job",
  notes: "job",
  defaults: "job",
  pgp: "job",
  input: "input",
  preprocess: "preprocess",
  header: "headers",
  record: "records",
  params: "cleanse",
  lookup: "cleanse",
  total: "cleanse",
  cleanse: "cleanse",
  errors: "cleanse",
  output: "clean",
  rejects: "rejected",
};
const CLEANSING = new Set<string | number>([
  "checks",
  "strict",
  ...keysOf("Field", "restriction").map(({ name }) => name),
]);

/** The view in which a key is edited. */
export function editedAt(path: KeyPath): Partial<typeof view.now> | undefined {
  const station = OWNERS[path[0] ?? ""];
  const [first = 0, second = 0, ...inner] = path.filter((step) => typeof step === "number");
  const restriction = path.findIndex((step) => CLEANSING.has(step));
  if (restriction > 0 && (station === "records" || station === "headers"))
    return { station: "cleanse", node: path.slice(0, restriction) };
  if (path.at(-1) === "filter") return { station: "filter" };
  if (station === "records") return { station, record: first, field: path[2] === "fields" ? second : -1, inner };
  if (station === "headers") return { station, header: first };
  if (station === "preprocess") return { station, rule: first };
  return station && { station, node: [] };
}
