/** The job's `[[lookup]]` tables, each with where the page reads it from. */
import { useEffect, useRef } from "preact/hooks";
import type { KeyPath } from "../../api/types";
import { TableList } from "../../forms/TableList";
import { freeName, startsWith, tableAt, tablesAt } from "../../job/tree";
import { Button, FileButton } from "../../parts/Button";
import { Message } from "../../parts/Message";
import { editor } from "../../state/editor";
import { complain } from "../../state/notices";
import { runCheck } from "../../state/preview";
import { useStore } from "../../state/store";
import { replaceUpload, trying, uploadList, uploadOf } from "../../state/trying";

export function Lists() {
  const lists = tablesAt(useStore(editor).job, ["lookup"]);
  return (
    <>
      {lists.length > 0 && (
        <p class="hint">
          Name a list under a field's <b>In the list</b>, or take a value from it with{" "}
          <code>lookup('list', key, 'column')</code>.
        </p>
      )}
      <TableList
        path={["lookup"]}
        noun="list"
        table="Lookup"
        blank={{ name: freeName("list", lists) }}
        footer={(path) => <ListSource path={path} />}
      />
    </>
  );
}

function ListSource({ path }: { path: KeyPath }) {
  const lookup = tableAt(useStore(editor).job, path);
  const { answer } = useStore(runCheck);
  useStore(trying);
  const uploaded = uploadOf(lookup);
  const error = [answer?.listError, answer?.refusal].find((found) => found && startsWith(found.path, path));
  const ref = useRef<HTMLDivElement>(null);
  // The lists are far down in their panel, and the line at the page's foot leads here.
  useEffect(() => {
    if (error) ref.current?.scrollIntoView({ block: "nearest" });
  }, []);
  return (
    <div ref={ref} class="list-source">
      <div class="chips">
        <FileButton icon="upload" onFiles={(files) => uploadList(path, files)}>
          {uploaded ? "Upload another table" : "Upload a table"}
        </FileButton>
        {uploaded && (
          <>
            <Button class="quiet" onClick={() => replaceUpload(lookup).catch(complain)}>
              Forget the upload
            </Button>
            <small>The page reads the uploaded {uploaded.name}. A run reads the path above.</small>
          </>
        )}
      </div>
      {error && (
        <small class="error-text">
          <Message text={error.message} />
        </small>
      )}
    </div>
  );
}
