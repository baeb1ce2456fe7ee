//! The `[preprocess]` table.

use super::choice::choices;
use super::key::Control::{Code, Escaped};
use super::key::Section::Apart;
use super::key::table;

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table")]
    pub struct Preprocess {
        /// Whether the rules are applied.
        enabled: Option<bool> = true => { label: "Enabled", section: Apart },
        /// The rules, applied in order.
        rules: Vec<Rule> => { label: "Rules", section: Apart },
    }
}

impl Preprocess {
    pub fn applies(&self) -> bool {
        self.enabled() && !self.rules.is_empty()
    }
}

table! {
    // One table has the keys of all rules, so that a wrong key is refused at its own line.
    // `RuleName::keys` says which of them each rule takes.
    #[serde(expecting = "a table such as { rule = \"slice\", length = 80 }")]
    pub struct Rule {
        /// Which rule this is.
        rule: RuleName => { label: "Rule", needed: true, section: Apart },
        /// The text that `replace` looks for.
        old: Option<String> => { label: "Find", needed: true, control: Some(Escaped) },
        /// The text that `replace` puts in its place.
        new: Option<String> => { label: "Replace with", needed: true, control: Some(Escaped) },
        /// How many characters to remove.
        count: Option<u64> => { label: "Characters", seed: Some(0) },
        /// The offset of the first character to remove.
        from_offset: Option<u64> => { label: "From offset", seed: Some(0) },
        /// The offset just past the last character to remove.
        to_offset: Option<u64> => { label: "To offset", seed: Some(1) },
        /// Where `insert` puts its text.
        offset: Option<u64> => { label: "Offset", seed: Some(0) },
        /// The text to insert, or to look for in lines.
        text: Option<String> => { label: "Text", needed: true, control: Some(Escaped) },
        /// The length to slice, pad or truncate lines to.
        length: Option<u64> => { label: "Length", seed: Some(80) },
        /// Under `--strict`, `slice` leaves a file whose first line fits as it is, so that a long line is found.
        strict_lines: Option<bool> = false => { label: "When strict, leave a file that has lines" },
        /// The character to pad with.
        char: Option<String> = " " => { label: "Pad with", control: Some(Escaped) },
        /// A regular expression that matches a whole line to remove.
        pattern: Option<String> => { label: "Pattern", needed: true, control: Some(Code) },
        /// The distance between tab stops.
        width: Option<u64> = 8 => { label: "Width" },
        /// The line end to write.
        to: Option<LineEnding> => { label: "Line end", needed: true },
        /// The characters that `allow_only` keeps.
        chars: Option<String> => { label: "Allowed characters", needed: true, control: Some(Escaped) },
        /// What `allow_only` puts for any other character.
        replacement: Option<String> = " " => { label: "Replacement", control: Some(Escaped) },
    }
}

choices! {
    pub enum RuleName {
        Replace = "replace" as "Replace text",
        RemoveFirst = "remove_first" as "Remove the first characters",
        RemoveLast = "remove_last" as "Remove the last characters",
        RemoveBetween = "remove_between" as "Remove between two offsets",
        Insert = "insert" as "Insert text",
        Slice = "slice" as "Slice into rows",
        RemoveLinesStartingWith = "remove_lines_starting_with" as "Remove lines starting with",
        RemoveLinesContaining = "remove_lines_containing" as "Remove lines containing",
        RemoveLinesMatching = "remove_lines_matching" as "Remove lines matching a pattern",
        PadLineStart = "pad_line_start" as "Pad lines at the start",
        PadLineEnd = "pad_line_end" as "Pad lines at the end",
        TruncateLineStart = "truncate_line_start" as "Cut long lines at the start",
        TruncateLineEnd = "truncate_line_end" as "Cut long lines at the end",
        ExpandTabs = "expand_tabs" as "Expand tabs to spaces",
        Uppercase = "uppercase" as "Change to upper case",
        RemoveNul = "remove_nul" as "Remove NUL characters",
        LineEndings = "line_endings" as "Rewrite line ends",
        AllowOnly = "allow_only" as "Allow only some characters",
    }
}

impl RuleName {
    /// The keys that the rule takes.
    pub fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Replace => &["old", "new"],
            Self::RemoveFirst | Self::RemoveLast => &["count"],
            Self::RemoveBetween => &["from_offset", "to_offset"],
            Self::Insert => &["text", "offset"],
            Self::Slice => &["length", "strict_lines"],
            Self::TruncateLineStart | Self::TruncateLineEnd => &["length"],
            Self::RemoveLinesStartingWith | Self::RemoveLinesContaining => &["text"],
            Self::RemoveLinesMatching => &["pattern"],
            Self::PadLineStart | Self::PadLineEnd => &["length", "char"],
            Self::ExpandTabs => &["width"],
            Self::Uppercase | Self::RemoveNul => &[],
            Self::LineEndings => &["to"],
            Self::AllowOnly => &["chars", "replacement"],
        }
    }
}

choices! {
    pub enum LineEnding {
        Lf = "lf" as "LF",
        Crlf = "crlf" as "CRLF",
        Cr = "cr" as "CR",
    }
}
