//! Lists the paths in some XML.

use std::ops::Range;

use super::declaration::{self, HEAD_BYTES};
use super::settings::JobEncoding;
use super::token::{self, CDATA_END, CDATA_START, ScanResult, TagEnd, end_of_next, find};
use crate::encoding::Encoding;
use crate::format::nested::PathSurvey;

/// The encoding that the start of an input gives itself.
pub fn encoding(bytes: &[u8]) -> Option<Encoding> {
    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    declaration::read(JobEncoding::default(), head).ok().map(|start| start.encoding)
}

/// Lists the paths as far as `text` can be taken for XML.
pub fn survey(text: &str) -> PathSurvey {
    let mut survey = PathSurvey::default();
    let mut at = 0;
    while at < text.len()
        && let Ok(next) = note_token(text, at, &mut survey)
    {
        at = next;
    }
    survey
}

/// Notes the tag or the text at `at`, and gives its end.
fn note_token(text: &str, at: usize, survey: &mut PathSurvey) -> ScanResult<usize> {
    let bytes = text.as_bytes();
    match &bytes[at..] {
        [b'<', b'/', ..] => end_of_next(bytes, at, b">").inspect(|_| survey.close()),
        [b'<', b'?', ..] => end_of_next(bytes, at + "<?".len(), b"?>"),
        [b'<', b'!', b'-', b'-', ..] => end_of_next(bytes, at + "<!--".len(), b"-->"),
        rest if rest.starts_with(CDATA_START) => {
            let start = at + CDATA_START.len();
            let end = end_of_next(bytes, start, CDATA_END)?;
            survey.text(|| text[start..end - CDATA_END.len()].into());
            Ok(end)
        }
        [b'<', b'!', ..] => token::doctype_end(bytes, at),
        [b'<', ..] => note_start_tag(text, at, survey),
        _ => {
            let end = find(bytes, at, *b"<");
            survey.text(|| unescaped(text, at..end));
            Ok(end)
        }
    }
}

fn note_start_tag(text: &str, at: usize, survey: &mut PathSurvey) -> ScanResult<usize> {
    let bytes = text.as_bytes();
    let name = token::name(bytes, at + 1)?;
    let mut attributes = Vec::new();
    let TagEnd { end, is_self_closing } = token::attributes(bytes, name.end, &mut attributes)?;
    survey.open(&String::from_utf8_lossy(name.local(bytes)));
    for attribute in attributes.into_iter().filter(|attribute| !attribute.name.declares_namespace(bytes)) {
        survey.open(&format!("@{}", String::from_utf8_lossy(attribute.name.whole(bytes))));
        survey.text(|| unescaped(text, attribute.value));
        survey.close();
    }
    if is_self_closing {
        survey.close();
    }
    Ok(end)
}

/// Some text with its references replaced. The text has not been checked, so a wrong reference stays as it is written.
fn unescaped(text: &str, Range { mut start, end }: Range<usize>) -> String {
    let mut out = String::new();
    while let Some(at) = text[start..end].find('&').map(|at| start + at) {
        let (c, next) = token::reference(&text.as_bytes()[..end], at).unwrap_or(('&', at + 1));
        out.extend(text[start..at].chars().chain([c]));
        start = next;
    }
    out + &text[start..end]
}
