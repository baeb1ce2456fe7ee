import type { JsonTable, KeyPath } from "../api/types";
import { append, tablesAt } from "../job/tree";
import { Button, IconButton } from "../parts/Button";
import { edit, editor } from "../state/editor";
import { useStore } from "../state/store";
import { Form } from "./Form";
import type { Key } from "./key";

/** A list of tables with the same keys, such as notes or checks. */
export function Items({ path, noun, keys, blank }: { path: KeyPath; noun: string; keys: Key[]; blank: JsonTable }) {
  const { job } = useStore(editor);
  return (
    <div class="items">
      {tablesAt(job, path).map((_, index) => (
        <fieldset key={index} class="item" aria-label={`${noun} ${index + 1}`}>
          <Form path={[...path, index]} keys={keys} />
          <IconButton
            icon="remove"
            label={`Remove ${noun} ${index + 1}`}
            onClick={() => edit([{ op: "remove", path: [...path, index] }])}
          />
        </fieldset>
      ))}
      <Button icon="add" onClick={() => edit([append(editor.now.job, path, blank)])}>
        Add a {noun}
      </Button>
    </div>
  );
}
