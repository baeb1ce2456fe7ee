//! What a job says of a text output.

use crate::value::date::DateWriter;

/// TSV is `Csv` with a tab for its delimiter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFormat {
    Csv,
    Json,
    JsonLines,
}

#[derive(Clone)]
pub struct TextOptions {
    pub format: TextFormat,
    /// This, `header` and `escape_formulas` apply to CSV alone.
    pub delimiter: char,
    pub header: bool,
    pub escape_formulas: bool,
    pub date_format: Option<DateWriter>,
    pub datetime_format: Option<DateWriter>,
}
