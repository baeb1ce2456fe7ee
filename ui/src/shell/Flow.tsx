import type { Counts, JsonTable } from "../api/types";
import { tablesAt, valueAt } from "../job/tree";
import { Icon } from "../parts/Icon";
import { count, number } from "../parts/words";
import { editor } from "../state/editor";
import { previews } from "../state/preview";
import { useStore } from "../state/store";
import { type Station, view } from "../state/view";
import { editedAt } from "./editedAt";

interface Stop {
  station: Station;
  title: string;
  /** Null where the figure needs a preview and there is none. */
  figure: string | null;
}

function stopsOf(job: JsonTable, lines: Counts | undefined, counts: Counts | undefined): Stop[] {
  const rules = tablesAt(job, ["preprocess", "rules"]).length;
  const isOn = rules > 0 && valueAt(job, ["preprocess", "enabled"]) !== false;
  const prepared = [count(rules, "rule"), ...(lines ? [count(lines.preparedLines, "line")] : [])].join(", ");
  const figures: [Station, string, string | undefined][] = [
    ["input", "Input", lines && count(lines.rawLines, "line")],
    ["preprocess", "Pre-process", isOn ? prepared : "Off"],
    ["headers", "Headers", "header" in job ? counts && count(counts.headers, "value") : "None"],
    ["records", "Records", counts && `${number(counts.read)} read`],
    ["cleanse", "Cleanse", counts && count(counts.repaired, "repair")],
    ["filter", "Filter", counts && `${number(counts.filtered)} left out`],
    ["clean", "Clean", counts && number(counts.clean)],
    ["rejected", "Rejected", counts && number(counts.rejected)],
  ];
  return figures.map(([station, title, figure]) => ({ station, title, figure: figure ?? null }));
}

export function Flow() {
  const { job, error } = useStore(editor);
  const { preview } = useStore(previews);
  const { station: chosen } = useStore(view);
  const stops = stopsOf(job, preview?.counts, preview?.error ? undefined : preview?.counts);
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
