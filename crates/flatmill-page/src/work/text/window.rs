//! The first lines of a text, which come with each preview.

use std::io::Read;

use serde::Serialize;

use super::line::{Line, RawLine};
use super::split::LineStyle;
use super::stage::{LINES, Stage};
use crate::work::file_start::{CutOff, FileStart};
use crate::work::sketch::Sketch;

/// The most bytes in a [`Window`].
pub(super) const WINDOW_BYTES: usize = 256 << 10;

#[derive(Serialize)]
pub(crate) struct Text {
    stage: Stage,
    pub lines: Vec<Line>,
    more: bool,
}

/// The first bytes of a file at some stage, without the BOM.
pub(crate) struct Window {
    pub bytes: Vec<u8>,
    pub style: LineStyle,
    stage: Stage,
    more: bool,
    /// Why a rule cannot apply.
    pub failure: Option<String>,
}

impl Window {
    pub(crate) fn new(start: &FileStart, sketch: &Sketch, stage: Stage) -> Window {
        let rules = stage.rules(sketch);
        let mut bytes = Vec::new();
        let read = rules.apply(start.reader()).take(WINDOW_BYTES as u64).read_to_end(&mut bytes);
        let more = read.is_err() || bytes.len() == WINDOW_BYTES;
        let failure = read.err().filter(|error| !CutOff::caused(error)).map(|error| error.to_string());
        let (style, bom) = LineStyle::new(&sketch.lines, &rules, &bytes);
        bytes.drain(..bom);
        Window { bytes, style, stage, more, failure }
    }

    pub(crate) fn split(&self) -> impl Iterator<Item = RawLine<'_>> {
        self.style.split(&self.bytes, self.more)
    }

    pub(crate) fn text(&self, sketch: &Sketch) -> Text {
        let mut all = self.split();
        let first = all.by_ref().take(LINES).zip(1..);
        let lines = first.filter_map(|(line, number)| self.stage.show(&line, number, &self.style, sketch)).collect();
        Text { stage: self.stage, lines, more: self.more || all.next().is_some() }
    }
}
