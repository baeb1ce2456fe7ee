/**
 * Finds the record types to which segments belong, from the loops at the start of the file.
 *
 * A segment whose parent is not open gives no row, and one with too high a parent closes the loop that it stands in. So
 * a type that stands in several loops gets them all as its parents.
 */
import type { Found, Json, JsonTable } from "../api/types";
import { recordName } from "./tree";

export type Segments = Extract<Found, { kind: "segments" }>;

const tags = (text: string) => text.split(" ");
const MESSAGE_STARTS = tags("ST UNH");
const OTHER_ENVELOPES = tags("ISA GS SE GE IEA UNB UNG UNT UNE UNZ");
const ITEM_LOOPS = tags("PO1 POC IT1 SLN LIN HL LX CLM CLP SVC ENT RMR INS HD SEQ CPS CNI GID");
/** Such a loop lies in that of an item or in the message, and holds only the details of a party. */
const PARTY_LOOPS = tags("N1 NM1 NAD");
const PARTY_DETAILS = tags("N2 N3 N4 REF PER DMG PRV CTA COM RFF LOC FII");
const SUMMARIES = tags("CTT TDS PLB UNS CNT");

/** For each tag, the tags that stand above it, outermost first, in each place where it is found. */
function ancestriesIn({ segments, order }: Segments): Map<string, string[][]> {
  const found = new Map<string, string[][]>();
  /** The message's envelope and its first segment. */
  let heads: string[] = [];
  let loops: string[] = [];
  for (const tag of order.map((index) => segments[index]?.segment ?? "")) {
    if (MESSAGE_STARTS.includes(tag) || OTHER_ENVELOPES.includes(tag)) {
      [heads, loops] = [MESSAGE_STARTS.includes(tag) ? [tag] : [], []];
      continue;
    }
    if (!PARTY_DETAILS.includes(tag)) loops = loops.filter((open) => !PARTY_LOOPS.includes(open));
    if (SUMMARIES.includes(tag)) loops = [];
    if (loops.includes(tag)) loops = loops.slice(0, loops.indexOf(tag));
    if (heads[1] === tag) [heads, loops] = [heads.slice(0, 1), []];
    if (!found.has(tag)) found.set(tag, []);
    found.get(tag)?.push([...heads, ...loops]);
    if (ITEM_LOOPS.includes(tag) || PARTY_LOOPS.includes(tag)) loops = [...loops, tag];
    else if (heads.length === 1 && !loops.length) heads = [...heads, tag];
  }
  return found;
}

const hasTypeAmong = (records: JsonTable[]) => (tag: string) => records.some(({ segment }) => segment === tag);

/** The `parent` of each record type, outermost first. */
export function parentsOf(found: Segments, records: JsonTable[]): (Json | undefined)[] {
  const ancestries = ancestriesIn(found);
  return records.map(({ segment }) => {
    const nearest = (ancestries.get(String(segment)) ?? []).flatMap((above) => {
      const depth = above.findLastIndex(hasTypeAmong(records));
      return depth < 0 ? [] : [{ depth, tag: above[depth] }];
    });
    const parents = new Set(nearest.sort((a, b) => a.depth - b.depth).map(({ tag }) => tag));
    const names = [...parents].flatMap((tag) => records.filter((record) => record.segment === tag).map(recordName));
    return names.length > 1 ? names : names[0];
  });
}

/** The tag that opens a message, if a record type has a parent in some places and only that could be one in the others. */
export function missingMessage(found: Segments, records: JsonTable[]): string | undefined {
  const hasType = hasTypeAmong(records);
  const inSomeLoop = [...ancestriesIn(found)].filter(([tag, places]) => hasType(tag) && places.flat().some(hasType));
  return inSomeLoop.flatMap(([, places]) => places).find((above) => !above.some(hasType))?.[0];
}
