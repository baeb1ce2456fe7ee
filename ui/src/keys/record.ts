import type { JsonTable } from "../api/types";
import { choices, type Key } from "../forms/key";
import { formatOf, recordName, tablesAt } from "../job/tree";
import { inFormats } from "./input";

/** For each format that tells records apart by a code, the key that says where the code is. */
export const CODE_PLACES: Record<string, Key> = {
  fixed: { name: "start", label: "Code starts at", kind: "number" },
  delimited: { name: "column", label: "Code in column", kind: "number" },
  x12: { name: "element", label: "Code in element", kind: "number" },
  edifact: { name: "element", label: "Code in element", kind: "number" },
};

function whenKey(place: Key): Key {
  const detail: Key[] = [
    place,
    { name: "equals", label: "Code is", kind: "list", unset: "One a line", replaces: ["matches"] },
    { name: "matches", label: "Or matches the pattern", kind: "code", wide: true, replaces: ["equals"] },
  ];
  return {
    name: "when",
    label: "Takes",
    wide: true,
    choices: [
      { value: undefined, label: "All that no other type takes" },
      { value: { [place.name]: 1 }, label: "Those with a code", detail },
    ],
  };
}

export function recordKeys(job: JsonTable, index: number): Key[] {
  const others = tablesAt(job, ["record"]).toSpliced(index, 1).map(recordName);
  const place = CODE_PLACES[formatOf(job)];
  return [
    { name: "name", label: "Record name", unset: "record" },
    {
      name: "parent",
      label: "Belongs to",
      choices: choices({ "": "Nothing", ...Object.fromEntries(others.map((name) => [name, name])) }),
    },
    { name: "path", label: "Path", kind: "code", wide: true, when: inFormats("xml", "json") },
    { name: "segment", label: "Segment", when: inFormats("x12", "edifact") },
    ...(place ? [whenKey(place)] : []),
    {
      name: "length",
      label: "Line length",
      kind: "number",
      unset: "To the last field",
      wide: true,
      when: inFormats("fixed"),
    },
    { name: "trailer", label: "A trailer: it closes what it belongs to", kind: "flag", wide: true },
    {
      name: "merge",
      label: "Its fields join its parent's row",
      kind: "flag",
      wide: true,
      when: (record) => "parent" in record,
    },
    { name: "ignore", label: "Skip these records", kind: "flag", wide: true },
  ];
}

export const filterKey = (label: string, unset: string): Key => ({
  name: "filter",
  label,
  unset,
  kind: "code",
  wide: true,
});
