import { Form, MoreSettings } from "../forms/Form";
import { tableAt } from "../job/tree";
import { inputKeys, RARE_INPUT_KEYS } from "../keys/input";
import { Panel } from "../parts/Panel";
import { Previewed } from "../parts/Previewed";
import { editor } from "../state/editor";
import { files } from "../state/files";
import { useStore } from "../state/store";
import { TextView } from "../text/TextView";

const LEGEND = (
  <span class="legend">
    <span>
      <span class="cell unseen">→</span> tab
    </span>
    <span>
      <span class="cell unseen">∅</span> NUL
    </span>
    <span>
      <span class="cell bad">?</span> bytes that do not fit the encoding
    </span>
  </span>
);

export function Input() {
  const keys = inputKeys(useStore(files).catalogue.encodings);
  const input = tableAt(useStore(editor).job, ["input"]);
  const hidden = new Intl.ListFormat("en-GB").format([
    ...(input.header_bytes ? ["header bytes"] : []),
    ...(input.record_length === "rdw" ? ["descriptors"] : []),
    ...(input.footer_bytes ? ["footer bytes"] : []),
  ]);
  const family = [...keys, ...RARE_INPUT_KEYS];
  return (
    <>
      <Panel title="Input" note="How the file is written." class="padded fit">
        <Form path={["input"]} keys={keys} family={family} />
        <MoreSettings path={["input"]} keys={RARE_INPUT_KEYS} family={family} />
      </Panel>
      <Panel title="The file as it is" note={hidden && `Without its ${hidden}.`} tools={LEGEND}>
        <Previewed>
          {({ raw, prepared }) => {
            const roles = new Map(
              prepared.lines
                .filter(({ role }) => role !== "record")
                .map(({ number, text, role }) => [`${number} ${text}`, role]),
            );
            return (
              <TextView
                label="Raw text"
                text={raw}
                lineLook={({ number, text }) => `role-${roles.get(`${number} ${text}`)}`}
              />
            );
          }}
        </Previewed>
      </Panel>
    </>
  );
}
