import type { Counts, JsonTable, Preview, Text } from "../api/types";
import { tablesAt, valueAt } from "../job/tree";
import { Icon } from "../parts/Icon";
import { count, number } from "../parts/words";
import { editor } from "../state/editor";
import { previews } from "../state/preview";
import { useStore } from "../state/store";
import { useTestStop } from "../state/testing";
import { type Station, view } from "../state/view";
import { editedAt } from "./editedAt";

interface Stop {
  station: Station;
  title: string;
  /** Null where the figure needs a preview and there is none. */
  figure: string | null;
}

function stopsOf(job: JsonTable, preview: Preview | null, hasStopped: boolean): Stop[] {
  const rules = tablesAt(job, ["preprocess", "rules"]).length;
  const isOn = rules > 0 && valueAt(job, ["preprocess", "enabled"]) !== false;
  const lines = (text: Text) => `${text.more ? "first " : ""}${count(text.lines.length, "line")}`;
  const prepared = [count(rules, "rule"), ...(preview ? [lines(preview.prepared)] : [])].join(", ");
  const counts = preview?.error ? undefined : preview?.counts;
  const cleansed = ({ repaired, discarded }: Counts) =>
    [count(repaired, "repair"), ...(discarded ? [`${number(discarded)} discarded`] : [])].join(", ");
  const isSkipped = preview?.fileFilter === "skips";
  const figures: [Station, string, string | null | undefined][] = [
    ["input", "Input", preview && lines(preview.raw)],
    ["preprocess", "Pre-process", isOn ? prepared : "Off"],
    ["headers", "Headers", "header" in job ? counts && count(counts.headers, "value") : "None"],
    ["records", "Records", counts && `${number(counts.read)} read`],
    ["cleanse", "Cleanse", counts && cleansed(counts)],
    ["filter", "Filter", isSkipped ? "Skips the file" : counts && `${number(counts.filtered)} left out`],
    ["clean", "Clean", hasStopped ? null : counts && number(counts.clean)],
    ["rejected", "Rejected", counts && number(counts.rejected)],
  ];
  return figures.map(([station, title, figure]) => ({ station, title, figure: figure ?? null }));
}

export function Flow() {
  const { job, error } = useStore(editor);
  const { preview } = useStore(previews);
  const { station: chosen } = useStore(view);
  const testStop = useTestStop();
  const stops = stopsOf(job, preview, !!(preview?.stop ?? testStop));
  const stationOfError = error?.line != null && editedAt(error.path)?.station;
  const button = ({ station, title, figure }: Stop) => (
    <button
      key={station}
      type="button"
      class={`stop ${station}`}
      aria-current={station === chosen}
      onClick={() => view.set({ station })}
    >
      <b>
        {title}
        {station === stationOfError && <Icon name="alert" />}
      </b>{" "}
      <span>{figure ?? "–"}</span>
    </button>
  );
  return (
    <nav class="flow" aria-label="Stations">
      {stops.slice(0, -2).map(button)}
      <div class="fork">{stops.slice(-2).map(button)}</div>
    </nav>
  );
}
