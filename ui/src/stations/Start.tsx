import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Control } from "../forms/Control";
import { Button, FileButton } from "../parts/Button";
import { Icon } from "../parts/Icon";
import { Panel } from "../parts/Panel";
import { Previewed } from "../parts/Previewed";
import { RejectSwitch } from "../parts/RejectSwitch";
import { sentence, size } from "../parts/words";
import { chooseFiles, files } from "../state/files";
import { beginBlank, beginBuiltIn, beginGuessed, beginImported } from "../state/saving";
import { useStore } from "../state/store";
import { TextView } from "../text/TextView";
import { encodingKey } from "./encoding";

function WayToBegin({ title, text, children }: { title: string; text: string; children: ComponentChildren }) {
  return (
    <section class="way">
      <h2>{title}</h2>
      <p>{text}</p>
      <div>{children}</div>
    </section>
  );
}

export function Start() {
  const { file, catalogue, encoding } = useStore(files);
  const [from, setFrom] = useState("");
  const tools = (
    <>
      {file?.isRejects && <RejectSwitch />}
      <label for="encoding">Encoding</label>
      <Control
        of={encodingKey(catalogue.encodings)}
        value={encoding}
        attributes={{ id: "encoding", "aria-invalid": false }}
        onChange={(next) => files.set({ encoding: next?.toString() })}
      />
      <FileButton onFiles={chooseFiles}>Choose another file</FileButton>
    </>
  );
  return (
    <>
      {file ? (
        <Panel title={file.name} note={size(file.size)} tools={tools}>
          <Previewed>{({ raw }) => <TextView label="The file" text={raw} />}</Previewed>
        </Panel>
      ) : (
        <section class="drop">
          <Icon name="upload" />
          <h2>Drop a data file here</h2>
          <p>Fixed-width, CSV, XML, JSON or EDI, of any size.</p>
          <FileButton class="primary" onFiles={chooseFiles}>
            Choose a file
          </FileButton>
        </section>
      )}
      <div class="ways">
        <WayToBegin title="From the file" text="flatmill finds the columns and their types, and you check them.">
          <Button class={file ? "primary" : undefined} disabled={!file} onClick={() => file && beginGuessed(file)}>
            Guess the layout
          </Button>
        </WayToBegin>
        <WayToBegin title="By hand" text="Tidy the file if it needs it, then cut its columns on a ruler.">
          <Button onClick={beginBlank}>Start a blank job</Button>
        </WayToBegin>
        <WayToBegin title="From another tool" text="Translate a copybook, a layout sheet or another tool's definition.">
          <select
            aria-label="Kind of layout"
            value={from}
            onChange={({ currentTarget }) => setFrom(currentTarget.value)}
          >
            <option value="">Any kind</option>
            {catalogue.imports.map((kind) => (
              <option key={kind} value={kind}>
                {kind.length > 3 ? sentence(kind) : kind.toUpperCase()}
              </option>
            ))}
          </select>
          <FileButton onFiles={([layout]) => layout && beginImported(layout, from || undefined)}>
            Import a layout
          </FileButton>
        </WayToBegin>
        <WayToBegin title="Built in" text="Standard formats, ready to run.">
          {catalogue.layouts.map(({ name, title }) => (
            <Button key={name} title={title} onClick={() => beginBuiltIn(name)}>
              {name}
            </Button>
          ))}
        </WayToBegin>
      </div>
    </>
  );
}
