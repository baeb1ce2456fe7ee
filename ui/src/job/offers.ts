/** What a file with headings, paths or segments holds, and the records and fields that can be made of it. */
import type { Found, JsonTable } from "../api/types";
import { withFreeNames } from "./adding";
import { namesIn, spelledName } from "./expressions";
import { lookUp } from "./names";
import { relative, topsOf, under } from "./paths";
import { asList, hasHeadings, parentAmong, recordName, tablesAt } from "./tree";

export interface Offer {
  label: string;
  depth: number;
  sample: string;
  /** The record that it would make, or "taken" if the job has it. */
  record?: JsonTable | "taken";
  /** Likewise, a field of the chosen record. */
  field?: JsonTable | "taken";
}

type Kind<K> = Extract<Found, { kind: K }>;

const identifier = (text: string) => text.replace(/[^\p{L}\p{N}]+/gu, "_").replace(/^_|_$/g, "") || "value";

/** A heading as the engine compares it. */
const folded = (heading: string) =>
  heading
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, "_");

/** The number or the folded headings of each cell that the fields read. */
function columnsRead(fields: JsonTable[], byHeading: boolean): (string | number)[] {
  const cells: (string | number)[] = [];
  const visit = (field: JsonTable, prefix: string) => {
    for (let repetition = 1; repetition <= Number(field.repeat ?? 1) && !("value" in field); repetition++) {
      const suffix = "repeat" in field ? `_${repetition}` : "";
      const names = asList(field.column ?? field.name ?? "").map((name) => `${prefix}${name}${suffix}`);
      if ("fields" in field) for (const inner of tablesAt(field, ["fields"])) visit(inner, `${names[0]}_`);
      else if (typeof field.column === "number") cells.push(field.column + repetition - 1);
      else cells.push(...(byHeading ? names.map(folded) : [cells.length + 1]));
    }
  };
  for (const field of fields) visit(field, "");
  return cells;
}

function headingOffers({ headings }: Kind<"headings">, fields: JsonTable[], byHeading: boolean): Offer[] {
  const read = new Set(columnsRead(fields, byHeading));
  return headings.map(({ name, column, sample }) => {
    const field = byHeading && name ? { name, column: name } : { name: `field_${column}`, column };
    const taken = read.has(column) || (byHeading && read.has(folded(name)));
    return { label: field.name, depth: 0, sample: sample ?? "", field: taken ? "taken" : field };
  });
}

function pathOffers({ paths }: Kind<"paths">, records: JsonTable[], chosen: number, fields: JsonTable[]): Offer[] {
  const tops = topsOf(records);
  const repeating = paths.filter((entry) => entry.repeats).map((entry) => entry.path);
  const fieldAt = (path: string, top: string) => ({ name: identifier(relative(path, top)), path: relative(path, top) });
  const belongs = (path: string, top: string) =>
    (path === top || under(path, top)) &&
    !repeating.some((many) => under(many, top) && (many === path || under(path, many)));
  const top = tops[chosen];
  const taken = new Set(fields.map((field) => field.path ?? field.name));

  return paths.map(({ path, sample, count, repeats }) => {
    const steps = path.split("/").filter(Boolean);
    const label = steps.at(-1) ?? "/";
    const offer: Offer = { label, depth: Math.max(0, steps.length - 1), sample: sample ?? `${count} ×` };
    if (tops.includes(path)) offer.record = "taken";
    else if (repeats || sample === null) {
      const above = tops
        .filter((other) => under(path, other))
        .sort()
        .at(-1);
      const parent = above === undefined ? undefined : records[tops.indexOf(above)];
      const leaves = paths.filter((leaf) => leaf.sample !== null && belongs(leaf.path, path));
      offer.record = {
        name: steps.length ? identifier(label) : "record",
        ...(parent && above ? { parent: recordName(parent), path: relative(path, above) } : { path }),
        fields: withFreeNames(leaves.map((leaf) => fieldAt(leaf.path, path))),
      };
    }
    if (sample !== null && top !== undefined && belongs(path, top)) {
      offer.field = taken.has(relative(path, top)) ? "taken" : fieldAt(path, top);
    }
    return offer;
  });
}

function segmentOffers(
  { segments }: Kind<"segments">,
  records: JsonTable[],
  chosen: number,
  fields: JsonTable[],
): Offer[] {
  return segments.flatMap(({ segment, count, elements }) => {
    const cells = elements.flatMap((components, e) =>
      components.map((sample, c) => {
        const name = `${segment}${String(e + 1).padStart(2, "0")}${components.length > 1 ? `_${c + 1}` : ""}`;
        const field: JsonTable = { name, element: e + 1, ...(components.length > 1 ? { component: c + 1 } : {}) };
        const taken = fields.some((old) => old.element === e + 1 && (old.component ?? 1) === c + 1);
        return { name, sample, field, taken };
      }),
    );
    const made = { name: identifier(segment.toLowerCase()), segment, fields: cells.map(({ field }) => field) };
    const record = records.some((old) => old.segment === segment) ? "taken" : made;
    const shown = records[chosen]?.segment === segment ? cells : [];
    return [
      { label: segment, depth: 0, sample: `${count} ×`, record },
      ...shown.map(
        ({ name, sample, field, taken }): Offer => ({ label: name, depth: 1, sample, field: taken ? "taken" : field }),
      ),
    ] satisfies Offer[];
  });
}

export function offersOf(found: Found, job: JsonTable, chosen: number): Offer[] {
  const records = tablesAt(job, ["record"]);
  const fields = tablesAt(job, ["record", chosen, "fields"]);
  if (found.kind === "headings") return headingOffers(found, fields, hasHeadings(job));
  return found.kind === "paths"
    ? pathOffers(found, records, chosen, fields)
    : segmentOffers(found, records, chosen, fields);
}

/** The elements that hold a document's number. */
const KEY_ELEMENTS: Record<string, number> = { BEG: 3, BIG: 2, BSN: 2, BGM: 2, ST: 2, GS: 6, ISA: 13 };

/** The computed field that gives a record its parent's key, unless the record uses a field of its parent already. */
export function parentKeyField(job: JsonTable, record: number): JsonTable | undefined {
  const records = tablesAt(job, ["record"]);
  const own = records[record] ?? {};
  const parent = parentAmong(records, own);
  if (!parent || own.merge === true) return undefined;
  const owner = recordName(parent);
  const usesParent = ({ value = "" }: JsonTable) =>
    namesIn(String(value)).some((name) => name.qualifier?.text === owner);
  if (tablesAt(own, ["fields"]).some(usesParent)) return undefined;

  const isPlain = ({ name, ignore }: JsonTable) =>
    !ignore && lookUp(job, ["record", records.indexOf(parent)], String(name));
  const fields = tablesAt(parent, ["fields"]).filter(isPlain);
  const key =
    fields.find(({ element }) => element && element === KEY_ELEMENTS[String(parent.segment)]) ??
    fields.find(({ name }) => /((^|_)(id|key|no|nr|num|number|ref)|[a-z]Id|ID)$/.test(String(name))) ??
    fields[0];
  const name = String(key?.name ?? "_index");
  return {
    name: identifier(name.startsWith(owner) ? name : `${owner}_${name}`),
    value: `${spelledName(owner)}.${spelledName(name)}`,
  };
}
