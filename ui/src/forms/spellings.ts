/** How values are spelt in a text box. */
import type { Json } from "../api/types";
import { asList } from "../job/tree";

const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "\\0", "\\": "\\\\" };
const UNESCAPES = Object.fromEntries(Object.entries(ESCAPES).map(([character, spelt]) => [spelt, character]));

const plain = (value: Json): string => (typeof value === "object" ? JSON.stringify(value) : String(value));
const text = { show: plain, read: (typed: string): Json => typed };

export const SPELLINGS = {
  text,
  /** An expression or a pattern. */
  code: text,
  /** Several lines. */
  prose: text,
  /** A whole number. Anything else is kept as text, for keys such as `width = "rest"` or for the engine to refuse. */
  number: { show: plain, read: (typed: string): Json => (/^\s*-?\d{1,15}\s*$/.test(typed) ? Number(typed) : typed) },
  /** Text in which `\n`, `\r`, `\t` and `\0` stand for those characters. */
  escaped: {
    show: (value: Json) => plain(value).replace(/[\n\r\t\0\\]/g, (character) => ESCAPES[character] ?? character),
    read: (typed: string): Json => typed.replace(/\\[nrt0\\]/g, (spelt) => UNESCAPES[spelt] ?? spelt),
  },
  /** A value on each line. */
  list: {
    show: (value: Json) => asList(value).map(plain).join("\n"),
    read: (typed: string): Json => typed.split("\n").filter(Boolean),
  },
};

export type Spelling = keyof typeof SPELLINGS;
