//! Any lines of a text. The text is gone through once, to note where its lines start.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flatmill_core::error::{Error, Result};
use flatmill_core::file::{SharedFile, Spool};
use flatmill_core::job::Feature;
use serde::Serialize;

use super::line::Line;
use super::split::{LineReader, LineStyle};
use super::stage::{LINES, Stage};
use super::window::WINDOW_BYTES;
use crate::work::input_file::InputFile;
use crate::work::sketch::Sketch;
use crate::work::table::ShownTable;

/// The start of a line is noted about once in so many bytes.
const LANDMARK_BYTES: u64 = 64 << 10;
/// A page shows at most two texts at once, and a third over them.
const TEXTS_KEPT: usize = 3;

/// Names one text.
pub(crate) struct TextSource<'a> {
    pub file: &'a InputFile,
    /// The name of a member, if it is not the file's first text.
    pub name: Option<&'a str>,
    pub sketch: &'a Sketch,
    pub stage: Stage,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SomeLines {
    lines: Vec<Line>,
    count: u64,
    last_filled: u64,
    stop: Option<String>,
}

/// The texts that were last asked for.
#[derive(Default)]
pub(crate) struct IndexedTexts(Mutex<VecDeque<Arc<IndexedText>>>);

struct IndexedText {
    file_id: u64,
    /// All else that it depends on.
    settings: String,
    /// The input itself, or a temporary file that has it unpacked and pre-processed.
    file: SharedFile,
    style: LineStyle,
    landmarks: Vec<Landmark>,
    count: u64,
    /// The number of the last line that is not blank.
    last_filled: u64,
    /// Why the text ends before the file does.
    stop: Option<String>,
}

#[derive(Clone, Copy)]
struct Landmark {
    line: u64,
    offset: u64,
}

impl IndexedTexts {
    /// The lines from the number `first` on.
    pub(crate) fn lines(&self, source: &TextSource<'_>, first: u64, cancel: &AtomicBool) -> Result<SomeLines> {
        let Sketch { input, lines, headings, .. } = source.sketch;
        let table = input.format.has(Feature::TableFile).then_some((input.format, &input.sheet, headings));
        let settings = format!("{:?}", (source.name, lines, table, source.stage.rules(source.sketch)));
        let is_it = |text: &&Arc<IndexedText>| text.file_id == source.file.id && text.settings == settings;
        let known = self.texts().iter().find(is_it).cloned();
        let text = match known {
            Some(text) => text,
            None => self.keep(IndexedText::new(source, settings, cancel)?),
        };
        let lines = text.lines(source, first).map_err(|cause| source.file.failure(cause))?;
        Ok(SomeLines { lines, count: text.count, last_filled: text.last_filled, stop: text.stop.clone() })
    }

    pub(crate) fn forget_file(&self, id: u64) {
        self.texts().retain(|text| text.file_id != id);
    }

    fn keep(&self, text: IndexedText) -> Arc<IndexedText> {
        let mut texts = self.texts();
        texts.truncate(TEXTS_KEPT - 1);
        texts.push_front(Arc::new(text));
        texts[0].clone()
    }

    fn texts(&self) -> MutexGuard<'_, VecDeque<Arc<IndexedText>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl IndexedText {
    fn new(source: &TextSource<'_>, settings: String, cancel: &AtomicBool) -> Result<IndexedText> {
        let failure = |cause| source.file.failure(cause);
        let rules = source.stage.rules(source.sketch);
        let (mut file, stop) = match ShownTable::of(source.file, source.name, source.sketch)? {
            Some(table) => spool(table.text.reader, cancel)?,
            None if rules.is_empty() && !source.file.is_packed() => (source.file.open()?, None),
            None => spool(rules.apply(source.file.text(source.name)?.reader), cancel)?,
        };
        let head = file.first_bytes(WINDOW_BYTES).map_err(failure)?;
        let (style, bom) = LineStyle::new(&source.sketch.lines, &rules, &head);
        let start = file.seek(SeekFrom::Start(bom as u64)).map_err(failure)?;

        let mut landmarks = vec![Landmark { line: 1, offset: start }];
        let (mut count, mut last_filled) = (0, 0);
        let blank = style.measure.ascii(" \t\0\u{1a}");
        let mut reader = LineReader::new(&style, &file, start);
        while let Some(line) = reader.next().map_err(failure)? {
            count += 1;
            if !line.content.iter().all(|byte| blank.contains(byte)) {
                last_filled = count;
            }
            if landmarks.last().is_some_and(|last| reader.offset >= last.offset + LANDMARK_BYTES) {
                landmarks.push(Landmark { line: count + 1, offset: reader.offset });
                check_wanted(cancel)?;
            }
        }
        Ok(IndexedText { file_id: source.file.id, settings, file, style, landmarks, count, last_filled, stop })
    }

    fn lines(&self, source: &TextSource<'_>, first: u64) -> io::Result<Vec<Line>> {
        let landmark = self.landmarks[self.landmarks.partition_point(|landmark| landmark.line <= first).max(1) - 1];
        let mut reader = LineReader::new(&self.style, self.file.at(landmark.offset), landmark.offset);
        let mut lines = Vec::new();
        for number in landmark.line..first.saturating_add(LINES as u64) {
            let Some(line) = reader.next()? else { break };
            if number >= first {
                lines.extend(source.stage.show(&line, number, &self.style, source.sketch));
            }
        }
        Ok(lines)
    }
}

/// Copies as much of a text as can be read to a temporary file, and says why that is not all of it.
fn spool(mut text: impl Read, cancel: &AtomicBool) -> Result<(SharedFile, Option<String>)> {
    let mut file = Spool::default();
    let mut chunk = Vec::new();
    let stop = loop {
        check_wanted(cancel)?;
        chunk.clear();
        let read = text.by_ref().take(WINDOW_BYTES as u64).read_to_end(&mut chunk);
        file.write_all(&chunk).map_err(Error::spooling)?;
        match read {
            Ok(0) => break None,
            Ok(_) => {}
            Err(cause) => break Some(cause.to_string()),
        }
    };
    Ok((SharedFile::new(file), stop))
}

fn check_wanted(cancel: &AtomicBool) -> Result<()> {
    if cancel.load(Ordering::Relaxed) {
        Err(Error::stopped("the page no longer waits for these lines"))
    } else {
        Ok(())
    }
}
