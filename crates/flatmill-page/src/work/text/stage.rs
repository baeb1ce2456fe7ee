//! How far pre-processing has come in a text that is shown.

use flatmill_core::preprocess::Rules;
use serde::{Deserialize, Serialize};

use super::line::{ColumnUnit, Line, RawLine};
use super::split::LineStyle;
use crate::work::sketch::Sketch;

/// The page is given this many lines at a time.
pub(crate) const LINES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Stage {
    Raw,
    /// After so many rules, whether or not pre-processing is enabled.
    AfterRules(usize),
    /// As the records are read from it.
    Prepared,
}

impl Stage {
    pub(super) fn rules(self, sketch: &Sketch) -> Rules {
        sketch.rules.first(match self {
            Stage::AfterRules(count) => count,
            Stage::Prepared if sketch.enabled => usize::MAX,
            Stage::Prepared | Stage::Raw => 0,
        })
    }

    /// Rules count characters. Fields may count bytes, and if the characters alone would not show where each byte is,
    /// the bytes are given too, in hex.
    pub(super) fn show(self, raw: &RawLine<'_>, number: u64, style: &LineStyle, sketch: &Sketch) -> Option<Line> {
        let measure = style.measure;
        let is_plain = measure.encoding.is_single_byte() && !style.ends.is_counted();
        let shows_bytes = !matches!(self, Stage::AfterRules(_)) && measure.counts_bytes() && !is_plain;
        let unit = if shows_bytes { ColumnUnit::Bytes } else { ColumnUnit::Characters };
        let mut line = raw.decode(number, measure.encoding, unit)?;
        if self == Stage::Prepared && number > sketch.input.header_lines() && !line.text.trim().is_empty() {
            line.record = sketch.type_by_code(raw.content, measure);
            line.role = line.record.map(|_| "record");
        }
        Some(line)
    }
}
