import type { ComponentChildren } from "preact";
import type { Preview } from "../api/types";
import { chooseFiles, files } from "../state/files";
import { previews } from "../state/preview";
import { useStore } from "../state/store";
import { FileButton } from "./Button";
import { Empty } from "./Panel";
import { skipped } from "./words";

interface Props {
  /** Whether it shows results, which need a valid job, and not only text. */
  results?: boolean;
  children: (preview: Preview) => ComponentChildren;
}

/** Draws from the preview, or says why there is none. */
export function Previewed({ results, children }: Props) {
  const { file } = useStore(files);
  const { preview, valid, loading } = useStore(previews);
  const shown = results ? valid : preview;
  if (!file) {
    return (
      <Empty>
        <p>Drop a data file on this page to see the job at work.</p>
        <FileButton icon="upload" onFiles={chooseFiles}>
          Choose a file
        </FileButton>
      </Empty>
    );
  }
  if (!shown && !preview) return <Empty>{loading ? "Reading…" : `${file.name} cannot be shown.`}</Empty>;
  if (!shown) return <Empty>Results appear here once the job can run.</Empty>;
  if (results && shown.fileFilter === "skips") return <Empty>{skipped(file.name)}</Empty>;
  return (
    <>
      {shown !== preview && <p class="outdated">From when the job last ran</p>}
      <div class="previewed" inert={shown !== preview}>
        {children(shown)}
      </div>
    </>
  );
}
