//! `[[record]]`, `[[header]]` and `[[total]]`.

use super::column::Column;
use super::field::Field;
use super::key::Control::Code;
use super::key::Section::{Apart, Position};
use super::key::table;
use super::list::List;
use super::literal::Literal;
use super::needs::*;

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table")]
    pub struct Record {
        /// The record type's name: letters, digits and underscores.
        name: Option<String> = "record" => { label: "Record name" },
        /// Where the layout ends, if past its furthest field.
        length: Option<u32> => {
            label: "Line length",
            needs: &[&POSITIONS_OR_DELIMITERS, &NO_HEADING_ROW],
            unset: Some("To the last field"),
            wide: true,
        },
        /// Each line must end exactly where its layout does, even if only spaces differ.
        exact_length: bool => { label: "Lines have exactly this length", needs: &[&POSITIONS, &NOT_IGNORED], wide: true },
        /// In XML or JSON, the way to the records; a child's starts at its parent.
        path: Option<String> => { label: "Path", needs: &[&PATHS], control: Some(Code), wide: true },
        /// In EDI, the tag of the segment.
        segment: Option<String> => { label: "Segment", needs: &[&SEGMENTS] },
        /// The fields, in the order of their columns.
        fields: Vec<Field> => { label: "Fields", section: Apart },
        /// Keeps only the records for which this SQL expression is true.
        filter: Option<String> => {
            label: "Keep each record where",
            needs: &[&NOT_IGNORED, &NOT_MERGED],
            unset: Some("Always"),
            section: Apart,
            control: Some(Code),
            wide: true,
        },
        /// Tests that each record must pass.
        checks: List<Check> => { label: "Checks", needs: &[&NOT_IGNORED], section: Apart },

        /// Fields whose values no two clean records of a run may share.
        unique: List<String> => { label: "No two have the same", needs: &[&NOT_IGNORED], unset: Some("Any may repeat"), wide: true },
        /// What holds only under `--strict` and when writing.
        strict: StrictRecord => { label: "When strict", needs: &[&NOT_IGNORED], section: Apart },
        /// The tests that mark a record as one of this type; all must hold.
        when: Option<List<When>> => {
            label: "Takes",
            needs: &[&ORDERED],
            unset: Some("All that no other type takes"),
            wide: true,
        },
        /// The record type that this one stands under, or a list of them.
        parent: List<String> => { label: "Belongs to", needs: &[&NOT_IGNORED], unset: Some("Nothing") },
        /// Closes its parent or, with no `parent`, the file.
        trailer: bool => {
            label: "A trailer: it closes what it belongs to",
            needs: &[&ORDERED, &NOT_IGNORED],
            wide: true,
        },
        /// Its fields become columns of its parent's row.
        merge: bool => { label: "Its fields join its parent's row", needs: &[&PARENT], wide: true },
        /// Skips such records without counting them.
        ignore: bool => { label: "Skip these records", needs: &[&ORDERED], wide: true },
        /// What holds only when such records are written.
        write: RecordWriting => { label: "When writing", needs: &[&POSITIONS], section: Apart },
    }
}

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table with `checks` or `unique`")]
    pub struct StrictRecord {
        /// Further tests that each record must pass.
        checks: List<Check> => { label: "Checks", section: Apart },
        /// Further fields whose values no two clean records of a run may share.
        unique: List<String> => { label: "No two have the same", wide: true },
    }
}

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table such as { fills = 10 }")]
    pub struct RecordWriting {
        /// An SQL expression for the line's length. Only spaces may lie past it.
        length: Option<Literal> => { label: "Line length", unset: Some("As it is read"), control: Some(Code) },
        /// A field of another type. One of these records follows each run of those, with the sum in its own field of that name.
        balances: Option<String> => { label: "Balances", control: Some(Code), hint: Some("Such as entry.amount.") },
        /// The fields of the balanced records that are equal throughout one run.
        by: List<String> => { label: "A run has the same" },
        /// Lines of this ignored type fill the file up to a multiple of so many lines.
        fills: Option<u32> => { label: "Fills blocks of" },
    }
}

table! {
    #[serde(expecting = "a check such as { test = \"net <= gross\", message = \"…\" }")]
    pub struct Check {
        /// An SQL expression that a good record makes true.
        test: String => {
            label: "Must be true",
            needed: true,
            control: Some(Code),
            hint: Some("Such as net <= gross."),
        },
        /// The reason given for a record that fails.
        message: Option<String> => { label: "Message" },
    }
}

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a test such as { start = 1, equals = \"5\" }")]
    pub struct When {
        /// In fixed-width input, the position to look at, from 1.
        start: Option<u32> => { label: "Code starts at", needs: &[&POSITIONS], section: Position },
        /// The heading or number of the column to look at.
        column: Option<Column> => { label: "Code in column", needs: &[&COLUMNS], section: Position },
        /// In EDI, the element to look at, from 1.
        element: Option<u32> => { label: "Code in element", needs: &[&SEGMENTS], section: Position },
        /// In EDI, the component to look at, from 1.
        component: Option<u32> = 1 => { label: "Component", needs: &[&SEGMENTS], section: Position },
        /// The text that must stand there, or a list of such texts.
        equals: Option<List<String>> => { label: "Code is", replaces: &["matches"] },
        /// A regular expression that must match there.
        matches: Option<String> => {
            label: "Or matches the pattern",
            control: Some(Code),
            wide: true,
            replaces: &["equals"],
        },
    }
}

table! {
    #[serde(expecting = "a table")]
    pub struct Header {
        /// The header's name: letters, digits and underscores.
        name: String => { label: "Header name", needed: true },
        /// The values to pick, each with its `line`.
        fields: Vec<Field> => { label: "Fields", needed: true, section: Apart },
    }
}

table! {
    #[serde(expecting = "a table")]
    pub struct Total {
        /// The field, of a record or a header, that states the total.
        stated: String => {
            label: "Stated in",
            needed: true,
            control: Some(Code),
            hint: Some("Such as trailer.total."),
        },
        /// The record types to add up.
        of: List<String> => { label: "Over record types", needed: true },
        /// The SQL expression to add up; without it, records are counted.
        sum: Option<Literal> => { label: "Sum of", unset: Some("A count"), control: Some(Code) },
        /// Takes only the records for which this SQL expression is true.
        only as "where": Option<String> => { label: "Only where", control: Some(Code) },
        /// Keeps only the remainder, for hash totals.
        modulo: Option<u64> => { label: "Modulo" },
        /// The reason given where the total is wrong.
        message: Option<String> => { label: "Message", wide: true },
        /// It is checked only under `--strict` and after writing, and never written.
        strict: Option<bool> = false => { label: "Only when strict" },
    }
}
