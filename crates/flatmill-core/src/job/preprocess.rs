//! The `[preprocess]` table.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Preprocess {
    pub enabled: Option<bool>,
    pub rules: Vec<Rule>,
}

/// The keys of all rules in one table, so that a wrong one is refused at its own line.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { rule = \"slice\", length = 80 }")]
pub struct Rule {
    pub rule: RuleName,
    pub old: Option<String>,
    pub new: Option<String>,
    pub count: Option<u64>,
    pub from_offset: Option<u64>,
    pub to_offset: Option<u64>,
    pub offset: Option<u64>,
    pub text: Option<String>,
    pub length: Option<u64>,
    pub char: Option<String>,
    pub pattern: Option<String>,
    pub width: Option<u64>,
    pub to: Option<LineEnding>,
    pub chars: Option<String>,
    pub replacement: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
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

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum LineEnding {
    Lf,
    Crlf,
    Cr,
}
