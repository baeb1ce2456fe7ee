import { choices, type Key } from "../forms/key";

export const OUTPUT_KEYS: Key[] = [
  {
    name: "to",
    label: "Write clean records to",
    unset: "Standard output",
    suggestions: ["clean.csv", "clean.xlsx", "clean.parquet", "clean.db", "{record}.csv"],
    hint: "A file or a database address.",
  },
  {
    name: "format",
    label: "Format",
    choices: choices({
      "": "From the file's name",
      csv: "CSV",
      tsv: "TSV",
      json: "JSON",
      jsonl: "JSON Lines",
      parquet: "Parquet",
      arrow: "Arrow",
      xlsx: "Excel (xlsx)",
      sqlite: "SQLite",
      source: "As the input",
    }),
  },
  { name: "date_format", label: "Date format", kind: "code", unset: "yyyy-MM-dd" },
  { name: "escape_formulas", label: "Keep formulas as text", kind: "flag" },
];

export const REJECTS_KEYS: Key[] = [
  {
    name: "to",
    label: "Write rejected records to",
    unset: "rejected.txt",
    hint: "{input} is the input's name.",
  },
  { name: "context", label: "With headers and parents", kind: "flag", unset: true },
];

export const NOTE_KEYS: Key[] = [
  { name: "title", label: "Title", needed: true, wide: true },
  { name: "text", label: "Text", kind: "prose", needed: true, wide: true },
];
