import type { SheetFormat } from "../api/types";
import { Button } from "./Button";

const FORMATS: [SheetFormat, string][] = [
  ["xlsx", "Excel"],
  ["csv", "CSV"],
];

/** The downloads of the sheet to send back. */
export function SheetButtons({ isReady, get }: { isReady: boolean; get: (format: SheetFormat) => void }) {
  return (
    <span class="sheet-buttons" title="The rejected records and their faults in plain words, for their sender.">
      Sheet to send back
      {FORMATS.map(([format, label]) => (
        <Button
          key={format}
          icon="download"
          aria-label={`Sheet to send back, as ${label}`}
          aria-disabled={!isReady}
          onClick={() => isReady && get(format)}
        >
          {label}
        </Button>
      ))}
    </span>
  );
}
