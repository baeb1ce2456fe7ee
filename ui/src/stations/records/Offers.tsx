import type { Found, JsonTable } from "../../api/types";
import { addFields, addRecord } from "../../job/adding";
import { type Offer, offersOf } from "../../job/offers";
import { tablesAt } from "../../job/tree";
import { Button } from "../../parts/Button";
import { Icon } from "../../parts/Icon";
import { Empty, Panel } from "../../parts/Panel";
import { Previewed } from "../../parts/Previewed";
import { Rows } from "../../parts/Rows";
import { px } from "../../parts/viewport";
import { edit, editor } from "../../state/editor";
import { previews } from "../../state/preview";
import { useStore } from "../../state/store";
import { chooseField, view } from "../../state/view";
import { spelt } from "../../text/glyphs";

const TITLES: Record<Found["kind"], string> = {
  headings: "Columns in the file",
  paths: "Structure of the file",
  segments: "Segments in the file",
};

/** For a file that is not fixed-width: what it holds, to pick records and fields from. */
export function Offers({ record }: { record: number }) {
  const { job } = useStore(editor);
  const found = useStore(previews).preview?.found;
  const offers = found ? offersOf(found, job, record) : [];
  const free = offers.flatMap(({ field }) => (field && field !== "taken" ? [field] : []));

  const takeFields = (fields: JsonTable[]) => {
    edit(addFields(job, ["record", record], fields));
    chooseField(tablesAt(job, ["record", record, "fields"]).length);
  };
  const takeRecord = (made: JsonTable) => {
    edit(addRecord(job, made, found));
    view.set({ record: tablesAt(job, ["record"]).length, field: 0, inner: [] });
  };
  const action = (noun: string, label: string, offer: Offer["field"], take: (table: JsonTable) => void) =>
    offer && (
      <Button
        class="quiet"
        aria-disabled={offer === "taken"}
        aria-label={`${offer === "taken" ? "Is a" : "Add as"} ${noun}: ${label}`}
        onClick={() => offer !== "taken" && take(offer)}
      >
        <Icon name={offer === "taken" ? "check" : "add"} />
        {noun}
      </Button>
    );
  const row = (offer: Offer, index: number) => (
    <div key={index} class="row offer">
      <b style={{ paddingLeft: px(offer.depth * 18) }}>{offer.label}</b>
      <code>{spelt(offer.sample)}</code>
      {action("record", offer.label, offer.record, takeRecord)}
      {action("field", offer.label, offer.field, (field) => takeFields([field]))}
    </div>
  );
  return (
    <Panel
      title={TITLES[found?.kind ?? "paths"]}
      class="source"
      note="Pick what the job should read."
      tools={free.length > 1 && <Button onClick={() => takeFields(free)}>Add all {free.length} fields</Button>}
    >
      <Previewed>
        {() =>
          offers.length ? (
            <Rows items={offers} row={row} attributes={{ role: "group", "aria-label": "Found in the file" }} />
          ) : (
            <Empty>Nothing was found. Check the format under Input.</Empty>
          )
        }
      </Previewed>
    </Panel>
  );
}
