import { type Key, keyOf } from "../forms/key";

const ENCODING = keyOf("Input", "encoding");
const USUAL = String(ENCODING.default);

/** The `encoding` key, as a list of the encodings that the server knows. */
export const encodingKey = (encodings: string[]): Key => ({
  ...ENCODING,
  choices: [
    { value: undefined, label: USUAL.toUpperCase() },
    ...encodings.filter((name) => name.toLowerCase() !== USUAL).map((name) => ({ value: name, label: name })),
  ],
});
