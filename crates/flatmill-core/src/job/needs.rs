//! The requirements that keys list in their `needs`, each with the words of its refusal.

use super::field_type::FieldType;
use super::format::Feature;
use super::output_format::{Compression, OutputFormat};
use super::requirement::Condition::{self, All, Any, Has, If, In, InGroup, Input, Is, Not, Output, Type, Under};
use super::requirement::{Requirement, Stage};

// The input's format.

pub(super) static FILE: Requirement = Requirement::of_format(Input(Feature::File));
pub(super) static QUERY: Requirement = Requirement::of_format(Input(Feature::Query));
pub(super) static LINES: Requirement = Requirement::of_format(Input(Feature::Lines));
pub(super) static POSITIONS: Requirement = Requirement::of_format(Input(Feature::Positions));
pub(super) static DELIMITERS: Requirement = Requirement::of_format(Input(Feature::Delimiters));
pub(super) static COLUMNS: Requirement = Requirement::of_format(Input(Feature::Columns));
pub(super) static PATHS: Requirement = Requirement::of_format(Input(Feature::Paths));
pub(super) static SEGMENTS: Requirement = Requirement::of_format(Input(Feature::Segments));
pub(super) static ORDERED: Requirement = Requirement::of_format(Input(Feature::Ordered));
pub(super) static SHEETS: Requirement = Requirement::of_format(Input(Feature::Sheets));

pub(super) static ANY_FILE: Requirement =
    Requirement::of_format(Any(&[Input(Feature::File), Input(Feature::TableFile)]));

pub(super) static LINES_OR_SHEETS: Requirement =
    Requirement::of_format(Any(&[Input(Feature::Lines), Input(Feature::Sheets)]));

pub(super) static DELIMITERS_OR_SHEETS: Requirement =
    Requirement::of_format(Any(&[Input(Feature::Delimiters), Input(Feature::Sheets)]));

pub(super) static COLUMNS_PATHS_OR_SEGMENTS: Requirement =
    Requirement::of_format(Any(&[Input(Feature::Columns), Input(Feature::Paths), Input(Feature::Segments)]));

pub(super) static POSITIONS_OR_DELIMITERS: Requirement =
    Requirement::of_format(Any(&[Input(Feature::Positions), Input(Feature::Delimiters)]));

/// A header's fields have positions in any format that has lines.
pub(super) static POSITIONS_OR_HEADERS: Requirement =
    Requirement::of_format(Any(&[Input(Feature::Positions), All(&[Input(Feature::Lines), In(&[], &Has("header"))])]));

/// Pre-processing rules see lines in any file.
pub(super) static LINES_SEGMENTS_OR_RULES: Requirement = Requirement::of_format(Any(&[
    Any(&[Input(Feature::Lines), Input(Feature::Segments)]),
    All(&[Input(Feature::File), In(&["preprocess"], &Has("rules"))]),
]));

/// A reject file of an enclosed format would not be well formed without its context.
pub(super) static CONTEXT_IF_ENCLOSED: Requirement =
    Requirement::of_format(If(&Is("context", &["false"]), &Not(&Input(Feature::Enclosed))));

pub(super) static LINES_TO_PICK_FROM: Requirement = Requirement {
    stage: Stage::Format,
    condition: Input(Feature::Lines),
    refusal: |key| {
        let format = key.format;
        let why = format!("a [[header]] picks from lines, so it does not apply to {format} input; use a [[record]]");
        key.table.key(key.key).item(0).refusal(why)
    },
};

pub(super) static FILE_FOR_RULES: Requirement = Requirement {
    stage: Stage::Format,
    condition: If(&In(&["preprocess"], &Has("rules")), &Input(Feature::File)),
    refusal: |key| key.is_not_for(&format!("{} input", key.format)),
};

// The other keys of `[input]`.

pub(super) static DESCRIPTORS: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Is("record_length", &["rdw"]),
    refusal: |key| key.is_not_for("an input without `record_length = \"rdw\"`"),
};

pub(super) static NO_RECORD_LENGTH: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Not(&Has("record_length")),
    refusal: |key| key.is_not_for("an input with `record_length`"),
};

pub(super) static NO_RECORD_LENGTH_TO_SKIP: Requirement =
    Requirement { condition: If(&Is("blank_lines", &["skip"]), &Not(&Has("record_length"))), ..NO_RECORD_LENGTH };

// Record types.

pub(super) static NOT_IGNORED: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Not(&Has("ignore")),
    refusal: |key| key.is_not_for("a record type with `ignore = true`"),
};

pub(super) static PARENT: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Has("parent"),
    refusal: |key| key.is_not_for("a record type with no `parent`"),
};

pub(super) static NOT_MERGED: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Not(&Has("merge")),
    refusal: |key| key.is_not_for("a merged record; give it to its parent"),
};

pub(super) static NO_HEADING_ROW: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: If(&Input(Feature::Delimiters), &In(&["input"], &Is("header", &["false"]))),
    refusal: |key| key.is_not_for("rows under a heading row"),
};

// The kind of field.

pub(super) static IN_HEADER: Requirement = Requirement {
    stage: Stage::Format,
    condition: Under("header"),
    refusal: |key| key.is_not_for("a record's field; it is for headers"),
};

pub(super) static IN_RECORD: Requirement = Requirement {
    stage: Stage::Format,
    condition: Under("record"),
    refusal: |key| key.is_not_for("a header's field, which has a position in its line"),
};

pub(super) static POSITIONED: Requirement = Requirement::of_format(Any(&[Input(Feature::Positions), Under("header")]));

pub(super) static NOT_COMPUTED: Requirement = Requirement {
    stage: Stage::FieldKind,
    condition: Not(&Has("value")),
    refusal: |key| key.is_not_for("a computed field"),
};

pub(super) static NOT_GROUP: Requirement = Requirement {
    stage: Stage::FieldKind,
    condition: Not(&Has("fields")),
    refusal: |key| key.is_not_for("a group; give it to the group's fields"),
};

/// The key says how text is read. A computed field whose `value` is text never reaches the stage, and so may have it.
pub(super) static TEXT_TO_READ: Requirement = Requirement {
    stage: Stage::Computed,
    condition: Not(&Has("value")),
    refusal: |key| key.is_not_for(&format!("a computed field whose `value` is of type {}", key.field_type)),
};

pub(super) static TYPE_IF_COMPUTED: Requirement = Requirement {
    stage: Stage::Computed,
    condition: If(&Has("value"), &Has("type")),
    refusal: |key| key.is_not_for("a computed field with no `type`"),
};

// The other keys of a field.

pub(super) static READ: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Not(&Has("ignore")),
    refusal: |key| key.is_not_for("a field with `ignore = true`; make it `hidden`"),
};
pub(super) static NO_START: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Not(&Has("start")),
    refusal: |key| key.is_not_for("a field with `start`"),
};

pub(super) static NO_WIDTH: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Not(&Has("width")),
    refusal: |key| key.says(format!("give `width` or `{}`, not both", key.key)),
};

pub(super) static START: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Has("start"),
    refusal: |key| key.says(format!("`{}` needs `start`", key.key)),
};

pub(super) static REPEAT: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Has("repeat"),
    refusal: |key| key.says(format!("`{}` needs `repeat`, the most there can be", key.key)),
};

pub(super) static REPEAT_FROM: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Has("repeat_from"),
    refusal: |key| key.is_not_for("a field with no `repeat_from`"),
};

pub(super) static OUTERMOST_REPEATED_GROUP: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: All(&[Under("record"), Not(&InGroup), Has("fields"), Has("repeat"), Not(&Has("ignore"))]),
    refusal: |key| {
        let group = "a group of a record, with `repeat` and `fields`, that is in no other group";
        key.says(format!("`{}` needs {group}", key.key))
    },
};

// A field's type.

pub(super) static STRING: Requirement = Requirement::of_type(&[FieldType::String]);
pub(super) static DECIMAL: Requirement = Requirement::of_type(&[FieldType::Decimal]);
pub(super) static NUMBER: Requirement =
    Requirement::of_type(&[FieldType::Integer, FieldType::Decimal, FieldType::Float]);
pub(super) static BOOLEAN: Requirement = Requirement::of_type(&[FieldType::Boolean]);
pub(super) static TEMPORAL: Requirement =
    Requirement::of_type(&[FieldType::Date, FieldType::Time, FieldType::DateTime]);
pub(super) static HAS_YEAR: Requirement = Requirement::of_type(&[FieldType::Date, FieldType::DateTime]);

// A field's storage.

const OVERPUNCHED: Condition = Is("storage", &["overpunch", "overpunch_leading"]);
const WHOLE_IN_BYTES: Condition = Is("storage", &["packed", "binary", "unsigned_binary"]);
const FLOAT_IN_BYTES: Condition = Is("storage", &["ieee", "ibm_float"]);
const IN_BYTES: Condition = Any(&[WHOLE_IN_BYTES, FLOAT_IN_BYTES]);
const PLAIN_TEXT: Condition = Not(&Any(&[OVERPUNCHED, WHOLE_IN_BYTES, FLOAT_IN_BYTES]));
const IGNORED_WITHOUT_TYPE: Condition = All(&[Has("ignore"), Not(&Has("type"))]);

pub(super) static FLOAT_IF_STORED_SO: Requirement = Requirement {
    stage: Stage::Storage,
    condition: If(&FLOAT_IN_BYTES, &Any(&[Type(&[FieldType::Float]), IGNORED_WITHOUT_TYPE])),
    refusal: |key| key.says("this `storage` needs `type = \"float\"`"),
};

pub(super) static EXACT_IF_STORED_SO: Requirement = Requirement {
    stage: Stage::Storage,
    condition: If(
        &Any(&[OVERPUNCHED, WHOLE_IN_BYTES]),
        &Any(&[Type(&[FieldType::Integer, FieldType::Decimal]), IGNORED_WITHOUT_TYPE]),
    ),
    refusal: |key| key.says("this `storage` needs `type = \"integer\"` or \"decimal\""),
};

pub(super) static POSITIONS_IF_IN_BYTES: Requirement = Requirement {
    stage: Stage::Storage,
    condition: If(&IN_BYTES, &Input(Feature::Positions)),
    refusal: |key| {
        key.says(format!("a number with this `storage` needs {}, with a `record_length`", key.suited_format_key()))
    },
};

pub(super) static RECORD_LENGTH_IF_IN_BYTES: Requirement = Requirement {
    stage: Stage::Storage,
    condition: If(&IN_BYTES, &In(&["input"], &Has("record_length"))),
    refusal: |key| {
        let why = "since its bytes may look like a line end";
        key.says(format!("a number with this `storage` needs `record_length` in [input], {why}"))
    },
};

pub(super) static SEPARATORS: Requirement = Requirement {
    stage: Stage::Storage,
    condition: PLAIN_TEXT,
    refusal: |key| key.is_not_for("a field with this `storage`, which has no separators"),
};

pub(super) static SEPARATORS_UNLESS_IMPLIED: Requirement =
    Requirement { condition: If(&Is("implied", &["false"]), &PLAIN_TEXT), ..SEPARATORS };

pub(super) static NO_STORED_SIGN: Requirement = Requirement {
    stage: Stage::Storage,
    condition: PLAIN_TEXT,
    refusal: |key| key.is_not_for("a field with this `storage`, which holds its own sign"),
};

pub(super) static CHARACTERS: Requirement = Requirement {
    stage: Stage::Storage,
    condition: Not(&IN_BYTES),
    refusal: |key| key.is_not_for("a stored number, which is not text"),
};

// Restrictions and their repairs.

pub(super) static MIN_LENGTH: Requirement = Requirement {
    stage: Stage::Restrictions,
    condition: Has("min_length"),
    refusal: |key| key.is_not_for("a field with no `min_length`"),
};

pub(super) static MAX_LENGTH: Requirement = Requirement {
    stage: Stage::Restrictions,
    condition: Has("max_length"),
    refusal: |key| key.is_not_for("a field with no `max_length`"),
};

pub(super) static LIMITED_VALUES: Requirement = Requirement {
    stage: Stage::Restrictions,
    condition: Any(&[Has("one_of"), Has("pattern"), Has("min"), Has("max"), Has("checksum"), Has("lookup")]),
    refusal: |key| key.is_not_for("a field with no `one_of`, `pattern`, `min`, `max`, `checksum` or `lookup`"),
};

pub(super) static STRING_OR_INTEGER: Requirement =
    Requirement { stage: Stage::Restrictions, ..Requirement::of_type(&[FieldType::String, FieldType::Integer]) };
pub(super) static WRITTEN_DIGITS: Requirement = Requirement {
    stage: Stage::Restrictions,
    condition: PLAIN_TEXT,
    refusal: |key| key.is_not_for("a field with this `storage`; give it to a field that is computed from this one"),
};
pub(super) static NOT_STRING: Requirement = Requirement {
    stage: Stage::Restrictions,
    condition: Not(&Type(&[FieldType::String])),
    refusal: |key| key.is_not_for("a string, which is never invalid"),
};

pub(super) static NOT_BOOLEAN: Requirement = Requirement {
    stage: Stage::Restrictions,
    condition: Not(&Type(&[FieldType::Boolean])),
    refusal: |key| key.is_not_for("a boolean"),
};

// The actions of `[errors]`.

pub(super) static ACTION_OF_UNKNOWN_RECORD: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: If(&Under("unknown_record"), &Not(&Is("action", &["null", "read_possible"]))),
    refusal: |key| key.says("the `action` of `unknown_record` is \"discard\" or \"stop\""),
};

pub(super) static ACTION_OF_CONTROL_TOTAL: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: If(&Under("control_total"), &Not(&Is("action", &["null"]))),
    refusal: |key| key.says("the `action` of `control_total` is \"stop\", \"discard\" or \"read_possible\""),
};

pub(super) static ACTION_OF_ENVELOPE: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: If(&Under("envelope"), &Not(&Is("action", &["null"]))),
    refusal: |key| key.says("the `action` of `envelope` is \"stop\", \"discard\" or \"read_possible\""),
};

// The output.

pub(super) static DELIMITED_OUTPUT: Requirement = Requirement::of_output(OutputFormat::is_delimited);
pub(super) static HEADING_ROW_OUTPUT: Requirement = Requirement::of_output(OutputFormat::has_heading_row);
pub(super) static LAKE_OUTPUT: Requirement = Requirement::of_output(OutputFormat::suits_lakes);
pub(super) static TEXT_OUTPUT: Requirement = Requirement::of_output(OutputFormat::is_text);
pub(super) static DATABASE_OUTPUT: Requirement = Requirement::of_output(OutputFormat::is_database);
pub(super) static LAYOUT: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Has("layout"),
    refusal: |key| key.is_not_for("an output with no `layout`"),
};
pub(super) static NO_OTHER_FORMAT: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: If(&Has("format"), &Is("format", &["fixed"])),
    refusal: |key| key.says(format!("give `format` or `{}`, not both", key.key)),
};
pub(super) static POSITIONS_OR_LAYOUT: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Any(&[Input(Feature::Positions), Has("layout")]),
    refusal: |key| key.is_not_for("a job that is not fixed-width and has no `layout`"),
};
pub(super) static PACKED_OUTPUT: Requirement = Requirement::of_output(|format| !format.compressions().is_empty());

pub(super) static COMPRESSION_OF_THE_OUTPUT: Requirement = Requirement {
    stage: Stage::Output,
    condition: All(&[
        If(&Is("compression", &["snappy"]), &Output(|format| format.compressions().contains(&Compression::Snappy))),
        If(&Is("compression", &["gzip"]), &Output(|format| format.compressions().contains(&Compression::Gzip))),
        If(&Is("compression", &["zstd"]), &Output(|format| format.compressions().contains(&Compression::Zstd))),
        If(&Is("compression", &["lz4"]), &Output(|format| format.compressions().contains(&Compression::Lz4))),
    ]),
    refusal: |key| {
        let format = key.output.expect("an output of no known format meets every requirement");
        let known: Vec<_> = format.compressions().iter().map(ToString::to_string).collect();
        key.says(format!("`compression` of {format} output is one of {}, not {}", known.join(", "), key.word))
    },
};

pub(super) static NOT_ONCE_TO_REPLACE: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: If(&Is("mode", &["replace"]), &Not(&In(&["input"], &Has("once")))),
    refusal: |key| {
        let why = "a run that skips its input would empty the table";
        key.says(format!("`once` cannot be combined with `mode = \"replace\"`: {why}"))
    },
};
