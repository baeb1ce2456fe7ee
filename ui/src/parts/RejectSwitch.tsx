import { files, readAsRejects } from "../state/files";
import { useStore } from "../state/store";

/** Says how a dropped file is read, and changes that. A run never takes the job's own input for a reject file. */
export function RejectSwitch() {
  const { file } = useStore(files);
  if (!file || file.isOwn) return null;
  return (
    <label class="switch" title="A reject file is not pre-processed again, and gives no record a second time.">
      <input
        type="checkbox"
        role="switch"
        checked={file.isRejects}
        aria-checked={file.isRejects}
        onClick={(event) => {
          event.preventDefault();
          readAsRejects(file, !file.isRejects);
        }}
      />
      Reject file
    </label>
  );
}
