import type { JsonTable } from "../api/types";
import { type Choice, choices, type Key } from "../forms/key";
import { isLimited, isTyped } from "../job/marks";
import { recordName, tablesAt } from "../job/tree";

const REJECT: Choice = { value: undefined, label: "Reject" };
const withText = (name: string, text: string, label: string, box: string): Choice => ({
  value: { [name]: text },
  label,
  detail: [{ name, label: box, needed: true }],
});
const USE_DEFAULT = withText("default", "", "Use a default", "Default");

/** Each restriction with its repair, in the order that they are checked. */
export const RESTRICTIONS: { title: string; keys: Key[] }[] = [
  {
    title: "Presence",
    keys: [
      { name: "required", label: "Required", kind: "flag" },
      { name: "if_empty", label: "If empty", choices: [{ value: undefined, label: "No repair" }, USE_DEFAULT] },
    ],
  },
  {
    title: "Too short",
    keys: [
      { name: "min_length", label: "Minimum length", kind: "number" },
      {
        name: "if_short",
        label: "If too short",
        when: (field) => "min_length" in field,
        choices: [
          REJECT,
          withText("prepend", "0", "Pad the start", "Pad with"),
          withText("append", "0", "Pad the end", "Pad with"),
        ],
      },
    ],
  },
  {
    title: "Too long",
    keys: [
      { name: "max_length", label: "Maximum length", kind: "number" },
      {
        name: "if_long",
        label: "If too long",
        when: (field) => "max_length" in field,
        choices: [
          REJECT,
          { value: { trim: "start" }, label: "Trim the start" },
          { value: { trim: "end" }, label: "Trim the end" },
        ],
      },
    ],
  },
  {
    title: "Type",
    keys: [
      {
        name: "if_invalid",
        label: "If invalid",
        when: isTyped,
        choices: [{ value: undefined, label: "As the job's errors say" }, USE_DEFAULT],
      },
    ],
  },
  {
    title: "Values",
    keys: [
      { name: "one_of", label: "One of", kind: "list", unset: "One a line" },
      { name: "pattern", label: "Pattern", kind: "code" },
      { name: "min", label: "At least", when: isTyped },
      { name: "max", label: "At most", when: isTyped },
      { name: "if_not_allowed", label: "If not allowed", when: isLimited, choices: [REJECT, USE_DEFAULT] },
    ],
  },
];

export const cleanseKeys = (job: JsonTable): Key[] => [
  {
    name: "document",
    label: "Rejected together",
    choices: [
      { value: undefined, label: "As usual for the format" },
      { value: "record", label: "Each record" },
      ...tablesAt(job, ["record"])
        .map(recordName)
        .filter((name) => name !== "record")
        .map((name) => ({ value: name, label: `Each ${name}, with all under it` })),
      {
        value: { key: [] },
        label: "Records with the same key",
        detail: [{ name: "key", label: "Key fields", kind: "list", unset: "One a line", needed: true }],
      },
      { value: "file", label: "The whole file" },
    ],
  },
  {
    name: "max_rejects",
    label: "Most rejects allowed",
    kind: "number",
    unset: "No limit",
    hint: "A count, or a share such as 5%.",
  },
];

const ACTIONS = {
  discard: "Discard the record",
  stop: "Stop the run",
  null: "Leave it empty",
  read_possible: "Read what is possible",
};
const ALL = ["discard", "stop", "null", "read_possible"] as const;

/** Each error of reading: its name, its title, what happens by default, and the actions that it allows. */
const ERRORS = [
  ["short_line", "Line too short", "read it if that is safe", ALL],
  ["extra_data", "Data past the layout", "discard", ALL],
  ["long_line", "Line too long", "stop", ALL],
  ["unparsable_field", "Invalid number", "discard", ALL],
  ["invalid_date", "Invalid date", "discard", ALL],
  ["processing_error", "Bad bytes or expression", "discard", ALL],
  ["unknown_record", "Unknown record", "discard; stop with parents", ["discard", "stop"]],
  ["control_total", "Wrong total", "stop", ["discard", "stop", "read_possible"]],
  ["envelope", "Wrong EDI envelope", "stop", ["discard", "stop", "read_possible"]],
] as const;

const yesOrNo = (unset: string): Choice[] => [
  { value: undefined, label: unset },
  { value: true, label: "Always" },
  { value: false, label: "Never" },
];

export const ERROR_ROWS: { name: string; title: string; keys: Key[] }[] = ERRORS.map(
  ([name, title, usual, actions]) => ({
    name,
    title,
    keys: [
      {
        name: "action",
        label: "Action",
        choices: choices({
          "": `Default: ${usual}`,
          ...Object.fromEntries(actions.map((action) => [action, ACTIONS[action]])),
        }),
      },
      { name: "reject", label: "Copy to rejects", choices: yesOrNo("If discarded") },
      { name: "log", label: "Log", kind: "flag", unset: true },
    ],
  }),
);

export const CHECK_KEYS: Key[] = [
  { name: "test", label: "Must be true", kind: "code", unset: "net <= gross", needed: true },
  { name: "message", label: "Message" },
];

export const TOTAL_KEYS: Key[] = [
  { name: "stated", label: "Stated in", kind: "code", unset: "trailer.total", needed: true },
  { name: "of", label: "Over record types", kind: "list", unset: "One a line" },
  { name: "sum", label: "Sum of", kind: "code", unset: "A count" },
  { name: "where", label: "Only where", kind: "code" },
];
