import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Repair, Table } from "../api/types";
import { within } from "../state/view";
import { Grid } from "./Grid";
import { Empty } from "./Panel";
import { Tabs } from "./Tabs";

interface Props {
  tables: Table[];
  repairs: Repair[];
  footer?: (table: Table) => ComponentChildren;
}

/** The clean rows, a record type at a time. */
export function CleanRows({ tables, repairs, footer }: Props) {
  const [wish, choose] = useState(0);
  const chosen = within(wish, tables);
  const table = tables[chosen];
  if (!table) return <Empty>There are no clean records.</Empty>;
  return (
    <>
      {tables.length > 1 && (
        <Tabs label="Record types" names={tables.map(({ record }) => record)} chosen={chosen} onChoose={choose} />
      )}
      <Grid table={table} repairs={repairs} />
      {footer?.(table)}
    </>
  );
}
