//! The text of another tool's layout, and refusals that point into it.

use flatmill_core::encoding::Encoding;
use flatmill_core::error::{Error, Result};
use flatmill_core::job::JOB_SIZE_LIMIT;
use flatmill_core::problem::show::{self, Escaped};
use regex::bytes::Regex;

pub struct Layout {
    /// What messages call it.
    pub name: String,
    /// Without a BOM, and with every line ended by LF.
    pub text: String,
    line_starts: Vec<usize>,
}

impl Layout {
    pub fn new(name: &str, bytes: &[u8]) -> Result<Layout> {
        if bytes.len() > JOB_SIZE_LIMIT {
            return Err(refusal(name, None, "it is larger than 8 MiB, the limit for a layout"));
        }
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0") {
            return Err(refusal(name, None, "it is a workbook or an archive; save the sheet as CSV, or unpack it"));
        }
        let text = decode(bytes).trim_end_matches('\u{1A}').replace("\r\n", "\n").replace('\r', "\n");
        if text.trim().is_empty() {
            return Err(refusal(name, None, "it is empty"));
        }
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(Layout { name: name.into(), text, line_starts })
    }

    /// The line, from 1, that holds this byte of the text.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// Why the layout is refused, above the line that is at fault.
    pub fn refusal(&self, line: impl Into<Option<usize>>, message: impl AsRef<str>) -> Error {
        let line = line.into();
        let error = refusal(&self.name, line, message.as_ref());
        let Some((line, &start)) = line.and_then(|line| Some((line, self.line_starts.get(line.checked_sub(1)?)?)))
        else {
            return error;
        };
        let text = self.text[start..].lines().next().unwrap_or_default().trim();
        Error::invalid(format!("{error}\n{}", show::marked(line as u64, text, 0..text.len())))
    }

    pub fn refuse<T>(&self, line: impl Into<Option<usize>>, message: impl AsRef<str>) -> Result<T> {
        Err(self.refusal(line, message))
    }
}

fn refusal(name: &str, line: Option<usize>, message: &str) -> Error {
    Error::invalid(placed(name, line, message))
}

pub(crate) fn placed(name: &str, line: Option<usize>, message: &str) -> String {
    let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
    format!("{}{line}: {}", Escaped(name), Escaped(message))
}

/// By its BOM, else as UTF-8 if it is that, else by its XML declaration, else as Windows saves text.
fn decode(bytes: &[u8]) -> String {
    let (unicode, bom) = Encoding::UTF_8.with_bom(bytes);
    if bom > 0 || str::from_utf8(bytes).is_ok() {
        return unicode.decode_lossy(&bytes[bom..]);
    }
    let declaration = Regex::new(r#"(?-u)\A\s*<\?xml[^>]*encoding\s*=\s*["']([\w-]+)"#).expect("a valid pattern");
    let declared = declaration.captures(bytes).and_then(|found| Encoding::named(str::from_utf8(&found[1]).ok()?));
    declared.or(Encoding::named("windows-1252")).unwrap_or(unicode).decode_lossy(bytes)
}
