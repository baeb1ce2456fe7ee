import { Form } from "../forms/Form";
import { inputKeys, RARE_INPUT_KEYS } from "../keys/input";
import { Panel } from "../parts/Panel";
import { Previewed } from "../parts/Previewed";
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
  const family = [...keys, ...RARE_INPUT_KEYS];
  return (
    <>
      <Panel title="Input" note="How the file is written." class="padded fit">
        <Form path={["input"]} keys={keys} family={family} />
        <details>
          <summary>More settings</summary>
          <Form path={["input"]} keys={RARE_INPUT_KEYS} family={family} />
        </details>
      </Panel>
      <Panel title="The file as it is" tools={LEGEND}>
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
