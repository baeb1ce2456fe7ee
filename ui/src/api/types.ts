/**
 * What the page and `flatmill ui` say to each other.
 *
 * The page holds the job's text, the edits made to it and the id of the chosen file. It parses neither text nor file.
 * It is opened as `http://127.0.0.1:PORT/?token=TOKEN`. Everything under `/api/` needs
 * `Authorization: Bearer TOKEN`; a download may give `?token=TOKEN` instead. Bodies are JSON, but for an upload.
 * A request that fails has a status of 400 or more and a `Failure`. A job that is wrong is no failure:
 * the answer has a `JobError`, and as much else as can be told. A file that has changed on disk gives 410.
 *
 * `/`, `/page.js` and `/page.css` are all that is served. The Content-Security-Policy allows no inline script,
 * `<style>` or `style` attribute (`element.style` and adopted style sheets are fine), and images only as `data:` URLs.
 *
 * Lines and columns count from 1. A `Span` counts from 0. Characters are code points (`[...text]`), not UTF-16 units.
 */
export interface Routes {
  "GET /api/session": { answer: Session };
  /**
   * The body is the file itself, of any size. `.gz`, `.zst`, `.bz2`, `.xz` and `.zip` are unpacked when read.
   * `rejects` is the job's `to` in `[rejects]`, by which a reject file is recognised.
   */
  "POST /api/files?name=NAME&rejects=PATH": { body: Blob; answer: InputFile };
  "GET /api/files/ID": { answer: InputFile };
  /** The same bytes under a new id, read as an input or as a reject file. `reasons` is an upload. */
  "POST /api/copies": { body: { file: FileId; isRejects: boolean; reasons?: FileId }; answer: InputFile };
  /** Frees an upload's disk space. */
  "DELETE /api/files/ID": { answer: Done };
  /** A job guessed from a data file; of XML, JSON and EDI, only the format. `encoding` is never guessed. */
  "POST /api/infer": { body: { file: FileId; encoding?: string }; answer: Made };
  /** A job translated from an uploaded layout. `from` is one of `Catalogue.imports`; unset, it is told from the file. */
  "POST /api/import": { body: { file: FileId; from?: string; encoding?: string }; answer: Made };
  "GET /api/layouts/NAME": { answer: Made };
  /** With no operations, only reads the text. */
  "POST /api/edit": { body: { toml: string; operations: Operation[] }; answer: Edited };
  /** The checks with which `flatmill run` begins, for a job that has no `Edited.error`. */
  "POST /api/check": { body: CheckRequest; answer: RunCheck };
  /** Keeps or, with null, forgets a page's unsaved job. The draft that it `replaces` is forgotten. */
  "POST /api/drafts": { body: { id: number; draft: KeptDraft | null; replaces?: number }; answer: Done };
  /** The first request for a text goes through all of it. */
  "POST /api/lines": { body: LinesRequest; answer: SomeLines };
  "POST /api/preview": { body: PreviewRequest; answer: Preview };
  /** Starts a run over the whole file. An invalid job fails, with 422. */
  "POST /api/tests": { body: TestRequest; answer: Test };
  "GET /api/tests/ID": { answer: Test };
  /** Cancels. */
  "DELETE /api/tests/ID": { answer: Test };
  /** `record` is needed for CSV and Parquet of several record types; without it, xlsx has a sheet for each. */
  "POST /api/tests/ID/clean": { body: CleanRequest; answer: Download };
  /** A zip of the reject file and its reasons, where the test has one. */
  "POST /api/tests/ID/rejects": { answer: Download };
  /** Runs the job again, for the sheet to send back. It names the reject file as the zip does. */
  "POST /api/tests/ID/sheet": { body: { format: SheetFormat }; answer: Download };
  /** Writes a whole table, as `flatmill write` does, and keeps nothing of it. An invalid job fails, with 422. */
  "POST /api/write": { body: WriteRequest; answer: WriteOutcome };
  /** Writes it again, and fails if that stops. */
  "POST /api/write/file": { body: WriteRequest; answer: Download };
  /** A zip of the rows that cannot be written, and their reasons. */
  "POST /api/write/rejects": { body: WriteRequest; answer: Download };
  "POST /api/write/sheet": { body: WriteRequest & { rejectSheet: SheetFormat }; answer: Download };
  "POST /api/job": { body: { toml: string }; answer: Download };
  /** A `Download`, once. */
  "GET /api/downloads/ID": { answer: Blob };
  /** Writes `Session.path`. Fails with 409 if that exists and is not of this `version`, unless `overwrite`. */
  "POST /api/save": { body: Draft & { overwrite: boolean }; answer: { version: string } };
}

export interface Failure {
  error: string;
}
export type Done = Record<string, never>;

/** A file that is ready to be fetched. The address lacks the token. */
export interface Download {
  url: string;
}

export type SheetFormat = "xlsx" | "csv";

// The session

export interface Session {
  /** The job named on the command line, as it is on disk now; null with none, or a path that does not exist yet. */
  toml: string | null;
  /** Tells those bytes of the job's file from any others. */
  version: string | null;
  /** Why the job's file cannot be read, if it is there and cannot. */
  unreadable: string | null;
  /** Where Save writes. Null with no job or a built-in one: offer the download instead. */
  path: string | null;
  /** The saved job's own input, if that is one plain local file. */
  input: InputFile | null;
  /** The newest unsaved job that any page has left. */
  draft: (KeptDraft & { id: number }) | null;
  catalogue: Catalogue;
}

export interface Draft {
  toml: string;
  /** The version of the job's file from which it was made. Null for a new job. */
  version: string | null;
}

/** The server keeps the history as it is given. */
export type KeptDraft = Draft & { history: unknown };

export type FileId = number;
export interface InputFile {
  id: FileId;
  name: string;
  /** In bytes. */
  size: number;
  /** Whether it is read where it lies, and so can change. */
  isOwn: boolean;
  /** Whether it is read as `--resubmit` would read it. */
  isRejects: boolean;
  hasReasons: boolean;
  /** Only on an upload: why it should not be read as an input unasked. */
  doubt?: "mayBeRejects" | "isReasons" | null;
}

export interface Catalogue {
  layouts: { name: string; title: string }[];
  /** The kinds of layout that can be imported. */
  imports: string[];
  encodings: string[];
}

export interface Made {
  toml: string;
  /** What the user should be told: a guess made from a sample, something that was not translated. */
  notes: string[];
}

// The job

export type Json = string | number | boolean | Json[] | JsonTable;
export interface JsonTable {
  [key: string]: Json;
}

export type ParameterType = "text" | "number" | "boolean" | "date" | "time" | "datetime";

/** Stands for each value in `[params]`, whose type matters. Any but a text is spelled as in TOML. */
export type Parameter = { $type: ParameterType; $text: string };

/** The way to a value in `Edited.job`, such as `["record", 0, "fields", 2, "width"]`. */
export type KeyPath = (string | number)[];

/**
 * Operations apply in order, all or none. Only their net effect is written, so all else in the text stays.
 * Missing tables and lists on the way are made. Removing what is not there does nothing.
 */
export type Operation =
  | { op: "set"; path: KeyPath; value: Json }
  /** With a `default`, a key that the text has stays there, and gets that value. */
  | { op: "remove"; path: KeyPath; default?: Json }
  /** The path ends in the index that the new item gets; one past the end appends. */
  | { op: "insert"; path: KeyPath; value: Json }
  /** The path ends in an item's index; `to` is its index afterwards, in the same list. */
  | { op: "move"; path: KeyPath; to: number };

export interface Edited {
  toml: string;
  /**
   * The text as written, in its order and without defaults, valid job or not; null if it is not TOML.
   * `lookup`, `header`, `record` and `total` are always lists. Outside `params`, TOML dates and numbers that JavaScript
   * cannot hold are texts.
   */
  job: JsonTable | null;
  /** The first reason why the job cannot read a file. */
  error: JobError | null;
  positions: Positions;
}

/** For each `[[record]]` and each `[[header]]`, one for each of its `fields`. A repeat is one. */
export type Positions = Record<"record" | "header", FieldPosition[][]>;

export interface FieldPosition {
  /** Null for a field with no fixed position: computed, of another format, or not yet placed. */
  start: number | null;
  /** Null also for `width = "rest"`. */
  width: number | null;
  /** Those of a group, counted from its own start. */
  fields: FieldPosition[];
}

/** An upload that is read in the place of the `[[lookup]]` with this `path` and `query`. */
export interface GivenList {
  path: string;
  query?: string;
  file: FileId;
}

export interface CheckRequest {
  toml: string;
  file?: FileId;
  lists: GivenList[];
}

export interface RunCheck {
  refusal: JobError | null;
  /** Whether it has paths with `${NAME}` or on a server, which only a run follows. */
  hasUncheckedPaths: boolean;
  /** Why nothing was checked, if the `layout` is a file that the page may not read. */
  unreadLayout: string | null;
  /** Why the page has not read a list of the job or of its layout. */
  listError: JobError | null;
  hasStrictRules: boolean;
}

export interface JobError {
  message: string;
  /** Null where nothing written is wrong, as in a job with no record. */
  line: number | null;
  /** The characters of that line which are wrong. */
  mark: Span | null;
  /** The refused key, written or missing; empty if there is none. */
  path: KeyPath;
}

/** From the first character up to, not including, the second. */
export type Span = [number, number];

// The preview

export interface PreviewRequest {
  toml: string;
  file: FileId;
  /** The index of the rule whose `before` and `after` are wanted. It is shown even with `enabled = false`. */
  rule?: number;
  lists?: GivenList[];
  /** As `--strict`. */
  strict?: boolean;
}

/** The start of the file: at most 200 lines, and fewer where they are long. */
export interface Preview {
  /** Why there are no rows: the job is not valid, or a list cannot be read. The text and the positions are there as far as can be. */
  error: JobError | null;
  /** Why reading ended early, in the engine's words. */
  stop: string | null;
  /** Whether the rows and counts cover the whole file. */
  whole: boolean;
  /** What `filter` in `[input]` makes of the file; "unknown" if it asks about last lines that were not reached. */
  fileFilter: "passes" | "skips" | "unknown";
  /** The file as it is, decoded, and without `header_bytes`, `footer_bytes` and descriptors. */
  raw: Text;
  rule: { before: Text; after: Text } | null;
  /** After pre-processing: what positions and line numbers count in. */
  prepared: Text;
  headerValues: HeaderValue[];
  tables: Table[];
  problems: Problem[];
  repairs: Repair[];
  counts: Counts;
  /** What a file that is not fixed-width offers to make records and fields of. */
  found: Found | null;
}

export type Stage = "raw" | { afterRules: number } | "prepared";

export interface Text {
  stage: Stage;
  lines: Line[];
  /** Whether the file goes on after these lines. */
  more: boolean;
}

export interface LinesRequest {
  toml: string;
  file: FileId;
  /** The `file` of a problem, where that may not be an archive's first. */
  name?: string;
  stage: Stage;
  first: number;
}

export interface SomeLines {
  /** 200, from `first` on, or all that are left. */
  lines: Line[];
  /** Of the whole text. */
  count: number;
  /** The number of the last line that is not blank, from which a negative `line` counts. */
  lastFilled: number;
  /** Why the text ends before the file does. */
  stop: string | null;
}

export interface Line {
  number: number;
  /** Without its ending. Tabs, NULs and other control characters stand as themselves. */
  text: string;
  /** Such as "\n", "\r\n", "\r" or the job's separator; "" where there is none. */
  end: string;
  /**
   * Each character's bytes, as "41 C3A9", where they may be stored numbers or a character may have several.
   * Each byte is then a column. Null where each character is one, as it always is before and after a rule.
   */
  hex: string | null;
  /** Each U+FFFD of `text` that stands for bytes which the encoding forbids: its column from 0, and those bytes in hex. */
  bad: { at: number; hex: string }[];
  /** Whether the line is longer than `text`, which holds at most 8,192 characters. */
  cut: boolean;
  /** In `prepared` only. Null for a line that starts no record, and where the job cannot tell. */
  role: "record" | "header" | "footer" | "unknown" | null;
  /** With the role "record": the index of its `[[record]]`. */
  record: number | null;
}

export interface HeaderValue {
  header: string;
  field: string;
  value: string | null;
}

/** The clean rows of a record type, spelt as in CSV. */
export interface Table {
  record: string;
  columns: { name: string; type: string }[];
  rows: { line: number | null; index: number | null; cells: (string | null)[] }[];
}

/** What a problem and a repair have in common. */
export interface Finding {
  file: string;
  line: number;
  /** The record's `_index`, which tells it from others on its line. Null for a header's value or a total. */
  index: number | null;
  record: string | null;
  field: string | null;
  /** Such as "invalid_date". */
  error: string;
  value: string | null;
  /** The record's text, and the cell in it. */
  text: string | null;
  mark: Span | null;
}

/** Each of a rejected record's other faults is a problem too. Sensitive values are masked in all but the target. */
export interface Problem extends Finding {
  message: string;
  /** Only in a test. */
  target?: Target | null;
}

export interface Repair extends Finding {
  repaired: string;
}

export interface Counts {
  /** Header values picked. */
  headers: number;
  read: number;
  clean: number;
  discarded: number;
  filtered: number;
  rejected: number;
  /** Values, not records. */
  repaired: number;
}

export type Found =
  | { kind: "headings"; delimiter: string; headings: { name: string; column: number; sample: string | null }[] }
  /** XML and JSON, in the order met. A path is absolute, such as "/orders/order/@id". */
  | { kind: "paths"; paths: { path: string; count: number; repeats: boolean; sample: string | null }[] }
  /** Each element of the first such segment, as its components. `order` has the index in `segments` of each in turn. */
  | { kind: "segments"; segments: { segment: string; count: number; elements: string[][] }[]; order: number[] };

// The test

export interface TestRequest {
  toml: string;
  file: FileId;
  /** The file is read as if it had these, one after the other. With no `cell`, the text is that of the whole line. */
  corrections: { target: Target; text: string }[];
  /** A test to cancel and forget. */
  replaces?: number;
  lists: GivenList[];
  strict: boolean;
}

/** What can be corrected of a problem. It has more members, by which the server finds the record again. */
export interface Target {
  /** `text` is what there is to type over. A stored number is typed as a number. */
  cell: { field: string; text: string; isNumber: boolean; isSensitive: boolean } | null;
  /** A hash of the record's text. */
  fingerprint: string;
  /** Whether the whole line can be retyped. */
  isLine: boolean;
  /** That line. A sensitive line or cell is not masked here, and may be shown only in the box in which it is typed. */
  text: string | null;
  isSensitive: boolean;
}

export interface Outcome {
  /** Why the correction was not made. */
  refusal: string | null;
  /** Null if the test stopped first, or if the line is no record now. A kept record is both clean and rejected. */
  verdict: "clean" | "filtered" | "discarded" | "rejected" | "kept" | null;
  /** The field's value in the record's clean row. */
  value: string | null;
}

export interface Test {
  id: number;
  state: "running" | "done" | "cancelled";
  /** Bytes of the file. */
  done: number;
  /** The same for the latest download of clean data. */
  downloaded: number;
  size: number;
  /** Records so far. */
  read: number;
  seconds: number;
  /** Whether a list or the layout has changed on disk since it began. */
  isOutdated: boolean;
  /** The name of the built-in layout that the job is, if it is one. */
  builtIn: string | null;
  /** Set once the state is "done". */
  result: TestResult | null;
}

export interface CleanRequest {
  /** "fixed" for a job with a `layout`, and else "csv", "xlsx" or "parquet". */
  format: string;
  record?: string;
}

export interface TestResult {
  report: Report;
  /** Why the run stopped, if it did. There is then no clean data to download. */
  stop: string | null;
  headerValues: HeaderValue[];
  /** Over the whole file. `field` is null for a whole record's problems, and `record` for a line of no type. */
  fields: { record: string | null; field: string | null; problems: number; repairs: number }[];
  /** The first 200 of each, or fewer where they are large. */
  tables: Table[];
  repairs: Repair[];
  /** The problems of the records that are rejected or discarded. */
  rejects: Problem[];
  hasRejectFile: boolean;
  /** One for each of the request's. */
  corrections: Outcome[];
}

// Writing

/** The options of `flatmill write` that have these names. */
export interface WriteOptions {
  record?: string;
  sheet?: string;
  tableEncoding?: string;
  maxRejects?: string;
}

export interface WriteRequest extends WriteOptions {
  toml: string;
  table: FileId;
  set: [field: string, value: string][];
  lists: GivenList[];
}

export interface WriteOutcome {
  report: Report;
  /** Why nothing is written. Either this or `written` is null. */
  stop: string | null;
  written: { name: string; size: number; text: Text } | null;
  /** The first 200 of each, or fewer where they are large. Their lines are those of the table. */
  problems: Problem[];
  repairs: Repair[];
  problemCount: number;
  hasRejectFile: boolean;
  /** The name of the built-in layout that the job is, if it is one. */
  builtIn: string | null;
}

/** What `run --report` writes. */
export interface Report {
  status: "clean" | "rejected" | "stopped";
  read: number;
  clean: number;
  discarded: number;
  filtered: number;
  rejected: number;
  repaired: number;
  padded: number;
  errors: Record<string, number>;
  /** The inputs that `filter` in `[input]` left out. */
  filtered_files?: string[];
  warnings: string[];
}
