import type { FunctionComponent } from "preact";
import { editor } from "../state/editor";
import { files } from "../state/files";
import { notices } from "../state/notices";
import { previews } from "../state/preview";
import { useStore } from "../state/store";
import { type Station, view } from "../state/view";
import { Cleanse } from "../stations/cleanse/Cleanse";
import { Filter } from "../stations/Filter";
import { Headers } from "../stations/headers/Headers";
import { Input } from "../stations/Input";
import { Job } from "../stations/Job";
import { Clean, Rejected } from "../stations/Paths";
import { Preprocess } from "../stations/preprocess/Preprocess";
import { Records } from "../stations/records/Records";
import { Start } from "../stations/Start";
import { Test } from "../stations/test/Test";
import { Flow } from "./Flow";
import { Notice, Status } from "./Status";
import { Toml } from "./Toml";
import { TopBar } from "./TopBar";

const STATIONS: Record<Station, FunctionComponent> = {
  start: Start,
  job: Job,
  input: Input,
  preprocess: Preprocess,
  headers: Headers,
  records: Records,
  cleanse: Cleanse,
  filter: Filter,
  clean: Clean,
  rejected: Rejected,
  test: Test,
};

export function App() {
  const { station, showToml } = useStore(view);
  const { ready } = useStore(files);
  const { isToml, waiting } = useStore(editor);
  const { loading } = useStore(previews);
  const { busy } = useStore(notices);
  const Shown = STATIONS[station];
  const working = station !== "start";
  return (
    <div class="app" data-busy={!ready || waiting > 0 || loading || busy !== null}>
      <TopBar working={working} />
      {working && <Flow />}
      <Notice />
      <div class="desk">
        <main class={`station-${station}`} inert={working && !isToml}>
          {ready && <Shown />}
        </main>
        {working && ((showToml && station !== "test") || !isToml) && <Toml />}
      </div>
      <Status working={working} />
    </div>
  );
}
