import type { JsonTable } from "../api/types";
import { choices, type Key } from "../forms/key";
import { formatOf } from "../job/tree";

/** For a key that only some input formats have. */
export const inFormats =
  (...formats: string[]) =>
  (_: JsonTable, job: JsonTable): boolean =>
    formats.includes(formatOf(job));

const is =
  (...formats: string[]) =>
  (input: JsonTable): boolean =>
    formats.includes(formatOf({ input }));
const lines = is("fixed", "delimited");

export const encodingKey = (encodings: string[]): Key => ({
  name: "encoding",
  label: "Encoding",
  unset: "utf-8",
  choices: choices({
    "": "UTF-8",
    ...Object.fromEntries(encodings.filter((name) => !/^utf-8$/i.test(name)).map((name) => [name, name])),
  }),
});

export const inputKeys = (encodings: string[]): Key[] => [
  {
    name: "format",
    label: "Format",
    unset: "fixed",
    choices: choices({
      "": "Fixed width",
      delimited: "Delimited (CSV)",
      xml: "XML",
      json: "JSON",
      x12: "X12",
      edifact: "EDIFACT",
    }),
  },
  encodingKey(encodings),
  {
    name: "line_separator",
    label: "Line separator",
    kind: "escaped",
    unset: "LF or CRLF",
    suggestions: ["\\n", "\\r\\n", "\\r"],
    when: lines,
    replaces: ["record_length"],
  },
  {
    name: "record_length",
    label: "Or record length",
    kind: "number",
    unset: "A number, or rdw",
    suggestions: ["rdw"],
    when: is("fixed"),
    replaces: ["line_separator", "blank_lines"],
  },
  { name: "header_lines", label: "Header lines", kind: "number", unset: "0", when: lines },
  { name: "footer_lines", label: "Footer lines", kind: "number", unset: "0", when: lines },
  {
    name: "delimiter",
    label: "Delimiter",
    kind: "escaped",
    unset: "From the headings",
    suggestions: [",", ";", "\\t", "|"],
    when: is("delimited"),
  },
  { name: "quote", label: "Quote", unset: '"', when: is("delimited") },
  { name: "header", label: "Has a heading row", kind: "flag", unset: true, when: is("delimited") },
];

export const RARE_INPUT_KEYS: Key[] = [
  {
    name: "path",
    label: "File to read",
    wide: true,
    hint: "When the job runs, from its folder. It may be a pattern, such as in/*.txt, or an FTP or SFTP address.",
  },
  {
    name: "rdw",
    label: "Descriptors",
    when: (input) => input.record_length === "rdw",
    choices: [
      { value: undefined, label: "As on z/OS" },
      { value: { includes_itself: false }, label: "Big-endian, data only" },
      { value: { byte_order: "little" }, label: "Little-endian" },
      { value: { byte_order: "little", includes_itself: false }, label: "Little-endian, data only" },
    ],
  },
  { name: "header_bytes", label: "Header bytes", kind: "number", unset: "0" },
  { name: "footer_bytes", label: "Footer bytes", kind: "number", unset: "0" },
  {
    name: "unit",
    label: "Positions count",
    unset: "chars",
    choices: choices({ "": "Characters", bytes: "Bytes" }),
    when: is("fixed"),
  },
  {
    name: "blank_lines",
    label: "Blank lines",
    unset: "skip",
    choices: choices({ "": "Skip", keep: "Read as records" }),
    when: lines,
  },
  { name: "max_line_length", label: "Longest line", kind: "number", unset: "65536" },
  { name: "escape", label: "Escape character", when: is("delimited") },
  { name: "message", label: "Only this message", unset: "All", when: is("x12", "edifact") },
];
