import type { JsonTable } from "../../api/types";
import { Entry } from "../../forms/Form";
import { applies } from "../../forms/key";
import { tablesAt } from "../../job/tree";
import { FIELD_FAMILY, HEADER_COLUMNS } from "../../keys/field";
import { IconButton } from "../../parts/Button";
import { edit } from "../../state/editor";
import { previews } from "../../state/preview";
import { useStore } from "../../state/store";
import { spelt } from "../../text/glyphs";

export function HeaderTable({ header, index }: { header: JsonTable; index: number }) {
  const values = useStore(previews).preview?.headerValues ?? [];
  return (
    <div class="scroller">
      <table class="editable header-fields">
        <thead>
          <tr>
            {HEADER_COLUMNS.map(({ name, label }) => (
              <th key={name} class={`key-${name}`}>
                {label}
              </th>
            ))}
            <th class="key-value">Value</th>
            <td class="key-remove" />
          </tr>
        </thead>
        <tbody>
          {tablesAt(header, ["fields"]).map((field, place) => {
            const path = ["header", index, "fields", place];
            const value =
              values.find((picked) => picked.header === header.name && picked.field === field.name)?.value ?? "";
            return (
              <tr key={place}>
                {HEADER_COLUMNS.map((key) => (
                  <td key={key.name}>
                    {/* Whatever the job's format, a header is cut as a fixed-width line is. */}
                    {(key.name in field || applies(key, field, {})) && (
                      <Entry of={key} path={path} family={FIELD_FAMILY} cell={`${key.label} of field ${place + 1}`} />
                    )}
                  </td>
                ))}
                <td class="value" title={value}>
                  {spelt(value)}
                </td>
                <td>
                  <IconButton
                    icon="remove"
                    label={`Remove field ${place + 1}`}
                    onClick={() => edit([{ op: "remove", path }])}
                  />
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
