//! The text of another tool's layout, and refusals that point into it.

use std::ops::Range;

use flatmill_core::encoding::Encoding;
use flatmill_core::error::{Error, Result};
use flatmill_core::job::JOB_SIZE_LIMIT;
use flatmill_core::problem::show::{self, Escaped};
use regex::bytes::Regex;

/// The text of a layout, followed by that of each file that it names. Lines are numbered through the whole text.
pub struct LayoutText {
    pub files: FileNames,
    /// Without a BOM, and with every line ended by LF.
    pub text: String,
    line_starts: Vec<usize>,
}

/// The bytes of a layout's text that came from one file.
pub type FileRange = Range<usize>;

/// What messages call a layout and the files that it names.
#[derive(Clone)]
pub struct FileNames {
    name: String,
    further: Vec<FurtherFile>,
}

#[derive(Clone)]
struct FurtherFile {
    name: String,
    /// How many lines of the whole text come before its first.
    lines_before: usize,
}

impl FileNames {
    pub fn one(name: &str) -> FileNames {
        FileNames { name: name.into(), further: Vec::new() }
    }

    /// The file that holds a line, unless it is the layout's own, and the line's number there.
    pub fn locate(&self, line: usize) -> (Option<&str>, usize) {
        let earlier = &self.further[..self.further.partition_point(|file| file.lines_before < line)];
        earlier.last().map_or((None, line), |file| (Some(&file.name), line - file.lines_before))
    }

    /// Puts the file and the line that a message is about in front of it.
    pub fn message_at(&self, line: Option<usize>, message: &str) -> String {
        match line.map(|line| self.locate(line)) {
            Some((name, line)) => format!("{}, line {line}: {}", Escaped(name.unwrap_or(&self.name)), Escaped(message)),
            None => format!("{}: {}", Escaped(&self.name), Escaped(message)),
        }
    }
}

impl LayoutText {
    pub fn new(name: &str, bytes: &[u8]) -> Result<LayoutText> {
        let files = FileNames::one(name);
        let refusal = |message| Error::invalid(files.message_at(None, message));
        if bytes.len() > JOB_SIZE_LIMIT {
            return Err(refusal("it is larger than 8 MiB, the limit for a layout"));
        }
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0") {
            return Err(refusal("it is a workbook or an archive; save the sheet as CSV, or unpack it"));
        }
        let text = decode(bytes).trim_end_matches('\u{1A}').replace("\r\n", "\n").replace('\r', "\n");
        if text.trim().is_empty() {
            return Err(refusal("it is empty"));
        }
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(LayoutText { files, text, line_starts })
    }

    pub fn whole(&self) -> FileRange {
        0..self.text.len()
    }

    /// Adds a file that the layout names.
    pub fn append(&mut self, other: LayoutText) -> FileRange {
        self.text.push('\n');
        let start = self.text.len();
        self.files.further.push(FurtherFile { name: other.files.name, lines_before: self.line_starts.len() });
        self.line_starts.extend(other.line_starts.iter().map(|offset| start + offset));
        self.text.push_str(&other.text);
        start..self.text.len()
    }

    /// The line, from 1, that holds this byte of the text.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The error that refuses the layout. It quotes the line, if there is one.
    pub fn refusal(&self, line: impl Into<Option<usize>>, message: impl AsRef<str>) -> Error {
        let line = line.into();
        let error = Error::invalid(self.files.message_at(line, message.as_ref()));
        let Some((line, &start)) = line.and_then(|line| Some((line, self.line_starts.get(line.checked_sub(1)?)?)))
        else {
            return error;
        };
        let text = self.text[start..].lines().next().unwrap_or_default().trim();
        Error::invalid(format!("{error}\n{}", show::marked(self.files.locate(line).1 as u64, text, 0..text.len())))
    }

    pub fn refuse<T>(&self, line: impl Into<Option<usize>>, message: impl AsRef<str>) -> Result<T> {
        Err(self.refusal(line, message))
    }
}

/// Decodes a layout by the first of these that applies: its BOM, UTF-8 if it is valid as that, its XML declaration,
/// and Windows-1252.
fn decode(bytes: &[u8]) -> String {
    let (unicode, bom) = Encoding::UTF_8.with_bom(bytes);
    if bom > 0 || str::from_utf8(bytes).is_ok() {
        return unicode.decode_lossy(&bytes[bom..]);
    }
    let declaration = Regex::new(r#"(?-u)\A\s*<\?xml[^>]*encoding\s*=\s*["']([\w-]+)"#).expect("a valid pattern");
    let declared = declaration.captures(bytes).and_then(|found| Encoding::named(str::from_utf8(&found[1]).ok()?));
    declared.or(Encoding::named("windows-1252")).unwrap_or(unicode).decode_lossy(bytes)
}
