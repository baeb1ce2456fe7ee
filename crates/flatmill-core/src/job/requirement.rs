//! How a declaration says where its key applies. A condition is data, so that the page can test it too.

use super::at::{At, Refusal};
use super::field_type::FieldType;
use super::format::{Feature, InputFormat};
use super::output_format::OutputFormat;

/// Something that must hold wherever a key is set.
pub struct Requirement {
    pub stage: Stage,
    pub condition: Condition,
    /// Words the refusal of a key for which the condition fails.
    pub refusal: fn(&MisplacedKey<'_>) -> Refusal,
}

/// When a requirement is checked. Of two wrong keys, the one of the earlier stage is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It is about the input's format, or about being in a header.
    Format,
    /// It is about the kind of field: read, computed or a group.
    FieldKind,
    /// It is about which other keys are set.
    OtherKeys,
    /// It is about the output's format.
    Output,
    /// It is about the type that a field's cell is read as. Only the field and its type are known.
    Type,
    /// It is about a field whose `storage` is not text.
    Storage,
    /// It is about a computed field whose result is not read as a cell would be. Only the field and the type of its
    /// `value` are known.
    Computed,
    /// It is about the restrictions of a field that is not ignored. Only the field and its type are known.
    Restrictions,
}

/// Keys are named as in a job, and are those of the same table unless `In` names another.
pub enum Condition {
    /// The input's format has this feature.
    Input(Feature),
    /// The output's format passes this test, or is not known.
    Output(fn(OutputFormat) -> bool),
    /// The field has one of these types.
    Type(&'static [FieldType]),
    /// The key is set.
    Has(&'static str),
    /// The key is set to one of these words. A default does not count.
    Is(&'static str, &'static [&'static str]),
    /// The condition holds for the table that these keys lead to from the top of the job.
    In(&'static [&'static str], &'static Condition),
    /// The table stands somewhere under this key.
    Under(&'static str),
    /// The table is a field of a group.
    InGroup,
    Not(&'static Condition),
    Any(&'static [Condition]),
    All(&'static [Condition]),
    /// Where the first holds, the second does too.
    If(&'static Condition, &'static Condition),
}

/// A key that is set where it does not apply, with what a refusal may say of it.
pub struct MisplacedKey<'a> {
    pub key: &'static str,
    /// The key's value, if that is a word.
    pub word: &'static str,
    pub table: &'a At,
    pub format: InputFormat,
    /// The input formats with which the requirement would be met.
    pub suited_formats: Vec<InputFormat>,
    pub output: Option<OutputFormat>,
    pub field_type: &'static str,
}

impl MisplacedKey<'_> {
    /// A refusal in its own words, at the key.
    pub fn says(&self, message: impl Into<String>) -> Refusal {
        self.table.key(self.key).refusal(message)
    }

    pub fn is_not_for(&self, what: &str) -> Refusal {
        self.table.inapplicable(self.key, what)
    }

    pub fn is_for_other_formats(&self) -> Refusal {
        self.is_not_for(&format!("{} input; it is for {}", self.format, self.suited_format_key()))
    }

    /// The `format` key that would meet the requirement, in backticks.
    pub fn suited_format_key(&self) -> String {
        let quoted: Vec<_> = self.suited_formats.iter().map(|format| format!("\"{format}\"")).collect();
        format!("`format = {}`", quoted.join(" or "))
    }
}

impl Requirement {
    /// A requirement whose refusal lists the input formats that meet it.
    pub const fn of_format(condition: Condition) -> Requirement {
        Requirement { stage: Stage::Format, condition, refusal: |key| key.is_for_other_formats() }
    }

    /// The output's format must pass this test.
    pub const fn of_output(test: fn(OutputFormat) -> bool) -> Requirement {
        Requirement {
            stage: Stage::Output,
            condition: Condition::Output(test),
            refusal: |key| key.is_not_for(&format!("{} output", key.output.map(|o| o.to_string()).unwrap_or_default())),
        }
    }

    /// The field must have one of these types.
    pub const fn of_type(types: &'static [FieldType]) -> Requirement {
        Requirement {
            stage: Stage::Type,
            condition: Condition::Type(types),
            refusal: |key| key.is_not_for(&format!("a field of type {}", key.field_type)),
        }
    }
}
