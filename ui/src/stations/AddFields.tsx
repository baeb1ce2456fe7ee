import type { JsonTable } from "../api/types";
import { NEW_NAMES } from "../job/source";
import { Button } from "../parts/Button";

interface Props {
  hasWidths: boolean;
  /** What the fields are added to, where that is not plain. */
  holder?: string;
  onAdd: (field: JsonTable) => void;
}

/** A button for each kind of field that a record type, a header or a group can have. */
export function AddFields({ hasWidths, holder, onAdd }: Props) {
  const field: JsonTable = { name: NEW_NAMES.field, ...(hasWidths && { width: 1 }) };
  const kinds: { label: string; noun: string; blank: JsonTable }[] = [
    { label: "Field", noun: "field", blank: field },
    { label: "Computed", noun: "computed field", blank: { name: "computed", value: "''" } },
    { label: "Group", noun: "group", blank: { name: NEW_NAMES.group, fields: [field] } },
  ];
  return (
    <>
      {kinds.map(({ label, noun, blank }) => (
        <Button
          key={label}
          icon="add"
          aria-label={`Add a ${noun}${holder ? ` to ${holder}` : ""}`}
          onClick={() => onAdd(blank)}
        >
          {label}
        </Button>
      ))}
    </>
  );
}
