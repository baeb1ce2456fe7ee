//! Lists the paths in some XML.

use std::ops::Range;

use super::declaration::{self, REACH};
use super::token::{self, Lexed, find, past};
use crate::encoding::Encoding;
use crate::format::nested::PathSurvey;

/// The encoding that the start of an input gives itself.
pub fn encoding(bytes: &[u8]) -> Option<Encoding> {
    declaration::read(None, false, &bytes[..bytes.len().min(REACH)]).ok().map(|(encoding, _)| encoding)
}

/// Goes as far as `text` can be taken for XML.
pub fn survey(text: &str) -> PathSurvey {
    let (mut survey, mut at) = (PathSurvey::default(), 0);
    while at < text.len()
        && let Ok(next) = step(text, at, &mut survey)
    {
        at = next;
    }
    survey
}

/// Notes the tag or the text at `at`, and gives its end.
fn step(text: &str, at: usize, survey: &mut PathSurvey) -> Lexed<usize> {
    let bytes = text.as_bytes();
    match &bytes[at..] {
        [b'<', b'/', ..] => past(bytes, at, b">").inspect(|_| survey.close()),
        [b'<', b'?', ..] => past(bytes, at + 2, b"?>"),
        [b'<', b'!', b'-', b'-', ..] => past(bytes, at + 4, b"-->"),
        rest if rest.starts_with(b"<![CDATA[") => {
            past(bytes, at + 9, b"]]>").inspect(|&end| survey.text(|| text[at + 9..end - 3].into()))
        }
        [b'<', b'!', ..] => token::doctype(bytes, at),
        [b'<', ..] => {
            let (name, mut attributes) = (token::name(bytes, at + 1)?, Vec::new());
            let (end, is_empty) = token::attributes(bytes, name.end, &mut attributes)?;
            survey.open(&String::from_utf8_lossy(name.bare(bytes)), false);
            for attribute in attributes.into_iter().filter(|attribute| !attribute.name.declares_namespace(bytes)) {
                survey.open(&format!("@{}", String::from_utf8_lossy(attribute.name.whole(bytes))), false);
                survey.text(|| resolved(text, attribute.value));
                survey.close();
            }
            if is_empty {
                survey.close();
            }
            Ok(end)
        }
        _ => {
            let end = find(bytes, at, *b"<");
            survey.text(|| resolved(text, at..end));
            Ok(end)
        }
    }
}

/// A wrong reference stays as it is written.
fn resolved(text: &str, Range { mut start, end }: Range<usize>) -> String {
    let mut out = String::new();
    while let Some(at) = text[start..end].find('&').map(|at| start + at) {
        let (c, next) = token::reference(&text.as_bytes()[..end], at).unwrap_or(('&', at + 1));
        out.extend(text[start..at].chars().chain([c]));
        start = next;
    }
    out + &text[start..end]
}
