//! Lists the paths in some JSON.

use super::scan::{Scanner, Token};
use super::strings::unescape;
use crate::encoding::Encoding;
use crate::format::nested::PathSurvey;

/// Lists the paths as far as `text` is JSON.
pub fn survey(text: &str) -> PathSurvey {
    let bytes = text.as_bytes();
    let mut scanner = Scanner::default();
    let mut survey = PathSurvey::default();
    // For each open array, the key under which its items are listed. An open object has `None`.
    let mut containers: Vec<Option<String>> = Vec::new();
    let mut key = String::new();
    // The text is only the start of an input.
    let ended = false;
    while let Ok(Some(token)) = scanner.next(bytes, ended) {
        let raw = &bytes[scanner.start..scanner.at];
        let array_key = containers.last().and_then(Option::as_deref);
        let name = array_key.unwrap_or(if containers.is_empty() { "" } else { &key });
        let open_value = |survey: &mut PathSurvey| {
            survey.open(name);
            if array_key.is_some() {
                survey.mark_as_array_item();
            }
        };
        match token {
            Token::Key => key = token_text(raw),
            Token::Array => containers.push(Some(name.into())),
            Token::Object => {
                open_value(&mut survey);
                containers.push(None);
            }
            Token::Close => {
                if array_key.is_none() {
                    survey.close();
                }
                containers.pop();
            }
            Token::Text | Token::Number | Token::Boolean | Token::Null => {
                open_value(&mut survey);
                survey.text(|| if token == Token::Null { String::new() } else { token_text(raw) });
                survey.close();
            }
        }
    }
    survey
}

/// A key or a scalar without its quotes and escapes.
fn token_text(raw: &[u8]) -> String {
    let unquoted = raw.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\""));
    let mut text = Vec::new();
    unescape(unquoted.unwrap_or(raw), Encoding::UTF_8, &mut text);
    String::from_utf8_lossy(&text).into_owned()
}
