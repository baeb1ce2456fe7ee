//! The `[preprocess]` table.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Preprocess {
    /// Whether the rules are applied; true by default.
    pub enabled: Option<bool>,
    /// The rules, applied in order.
    pub rules: Vec<Rule>,
}

impl Preprocess {
    pub fn applies(&self) -> bool {
        self.enabled != Some(false) && !self.rules.is_empty()
    }
}

// The keys of all rules in one table, so that a wrong one is refused at its own line.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as { rule = \"slice\", length = 80 }")]
pub struct Rule {
    /// Which rule this is.
    pub rule: RuleName,
    /// The text that `replace` looks for.
    pub old: Option<String>,
    /// The text that `replace` puts in its place.
    pub new: Option<String>,
    /// How many characters to remove.
    pub count: Option<u64>,
    /// The offset of the first character to remove.
    pub from_offset: Option<u64>,
    /// The offset just past the last character to remove.
    pub to_offset: Option<u64>,
    /// Where `insert` puts its text.
    pub offset: Option<u64>,
    /// The text to insert, or to look for in lines.
    pub text: Option<String>,
    /// The length to slice, pad or truncate lines to.
    pub length: Option<u64>,
    /// The character to pad with; a space by default.
    pub char: Option<String>,
    /// A regular expression that matches a whole line to remove.
    pub pattern: Option<String>,
    /// The distance between tab stops; 8 by default.
    pub width: Option<u64>,
    /// The line end to write.
    pub to: Option<LineEnding>,
    /// The characters that `allow_only` keeps.
    pub chars: Option<String>,
    /// What `allow_only` puts for any other character; a space by default.
    pub replacement: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum RuleName {
    Replace,
    RemoveFirst,
    RemoveLast,
    RemoveBetween,
    Insert,
    Slice,
    RemoveLinesStartingWith,
    RemoveLinesContaining,
    RemoveLinesMatching,
    PadLineStart,
    PadLineEnd,
    TruncateLineStart,
    TruncateLineEnd,
    ExpandTabs,
    Uppercase,
    RemoveNul,
    LineEndings,
    AllowOnly,
}

impl RuleName {
    pub const ALL: [RuleName; 18] = [
        Self::Replace,
        Self::RemoveFirst,
        Self::RemoveLast,
        Self::RemoveBetween,
        Self::Insert,
        Self::Slice,
        Self::RemoveLinesStartingWith,
        Self::RemoveLinesContaining,
        Self::RemoveLinesMatching,
        Self::PadLineStart,
        Self::PadLineEnd,
        Self::TruncateLineStart,
        Self::TruncateLineEnd,
        Self::ExpandTabs,
        Self::Uppercase,
        Self::RemoveNul,
        Self::LineEndings,
        Self::AllowOnly,
    ];

    /// Its name in a job, and the keys that it takes.
    pub fn spelling(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Replace => ("replace", &["old", "new"]),
            Self::RemoveFirst => ("remove_first", &["count"]),
            Self::RemoveLast => ("remove_last", &["count"]),
            Self::RemoveBetween => ("remove_between", &["from_offset", "to_offset"]),
            Self::Insert => ("insert", &["text", "offset"]),
            Self::Slice => ("slice", &["length"]),
            Self::RemoveLinesStartingWith => ("remove_lines_starting_with", &["text"]),
            Self::RemoveLinesContaining => ("remove_lines_containing", &["text"]),
            Self::RemoveLinesMatching => ("remove_lines_matching", &["pattern"]),
            Self::PadLineStart => ("pad_line_start", &["length", "char"]),
            Self::PadLineEnd => ("pad_line_end", &["length", "char"]),
            Self::TruncateLineStart => ("truncate_line_start", &["length"]),
            Self::TruncateLineEnd => ("truncate_line_end", &["length"]),
            Self::ExpandTabs => ("expand_tabs", &["width"]),
            Self::Uppercase => ("uppercase", &[]),
            Self::RemoveNul => ("remove_nul", &[]),
            Self::LineEndings => ("line_endings", &["to"]),
            Self::AllowOnly => ("allow_only", &["chars", "replacement"]),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum LineEnding {
    Lf,
    Crlf,
    Cr,
}
