/** Finds the record type to which a new kind of segment belongs, by trying each on the start of the file. */
import type { Found, JsonTable } from "../api/types";
import { asList, recordName } from "./tree";

type Segments = Extract<Found, { kind: "segments" }>;

const ENVELOPE_STARTS = ["ISA", "GS", "ST", "UNB", "UNG", "UNH"];
const ENVELOPE_ENDS = ["SE", "GE", "IEA", "UNT", "UNE", "UNZ"];
/** These start a loop or a summary of their own, and so do not belong to a segment merely because it came before. */
const STANDALONE = ["N1", "PO1", "IT1", "LIN", "HL", "LX", "CLM", "CLP", "NAD", "CTT", "TDS", "UNS", "CNT"];

/** For each segment in turn, the types that are open once it has been read, or undefined if no type takes it. */
function outline(tags: string[], records: JsonTable[]): (JsonTable[] | undefined)[] {
  const envelopes = records.filter(({ segment }) => ENVELOPE_STARTS.includes(String(segment)));
  let open: JsonTable[] = [];
  return tags.map((tag) => {
    if (ENVELOPE_STARTS.includes(tag) || ENVELOPE_ENDS.includes(tag)) {
      open = [];
      return undefined;
    }
    for (const record of records.filter(({ segment }) => segment === tag)) {
      const isParent = (other: JsonTable) => asList(record.parent).includes(recordName(other));
      const depth = open.findLastIndex(isParent) + 1;
      if (depth === 0 && "parent" in record && !envelopes.some(isParent)) continue;
      open = [...open.slice(0, depth), record];
      return open;
    }
    return undefined;
  });
}

/** A segment whose parent is not open gives no row. So only a parent that loses the fewest segments will do. */
export function parentOf(tag: string, { segments, order }: Segments, records: JsonTable[]): string | undefined {
  if (ENVELOPE_STARTS.includes(tag) || ENVELOPE_ENDS.includes(tag)) return undefined;
  const tags = order.map((index) => segments[index]?.segment ?? "");
  const before = outline(tags, records);
  const open = before.slice(0, tags.indexOf(tag)).findLast(Boolean) ?? [];
  const takenUnder = (parent?: JsonTable) =>
    outline(tags, [...records, { segment: tag, ...(parent && { parent: recordName(parent) }) }]).filter(Boolean).length;

  const repeats = ({ segment }: JsonTable) =>
    messages(tags).some((one) => one.indexOf(String(segment)) < one.lastIndexOf(String(segment)));
  const isInLoopOf = ({ segment }: JsonTable) =>
    messages(tags).some((one) =>
      one.slice(one.indexOf(String(segment)), one.lastIndexOf(String(segment))).includes(tag),
    );
  const isLikely = (record: JsonTable) =>
    repeats(record) ? isInLoopOf(record) : !STANDALONE.includes(tag) || !STANDALONE.includes(String(record.segment));
  const innermostFirst = open.toReversed();
  const message = ENVELOPE_STARTS.flatMap((start) => records.filter(({ segment }) => segment === start)).at(-1);
  const candidates = [...innermostFirst.filter(isLikely), message, ...innermostFirst];
  const counts = candidates.map(takenUnder);
  const best = candidates[counts.indexOf(Math.max(...counts))];
  return best && recordName(best);
}

function messages(tags: string[]): string[][] {
  const all: string[][] = [[]];
  for (const tag of tags) ENVELOPE_ENDS.includes(tag) ? all.push([]) : all.at(-1)?.push(tag);
  return all;
}
