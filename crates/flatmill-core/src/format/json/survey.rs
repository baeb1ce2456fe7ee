//! Lists the paths in some JSON.

use super::scan::{Scanner, Token};
use super::text::unescape;
use crate::encoding::Encoding;
use crate::format::nested::PathSurvey;

/// Goes as far as `text` is JSON.
pub fn survey(text: &str) -> PathSurvey {
    let (bytes, mut scanner, mut survey) = (text.as_bytes(), Scanner::default(), PathSurvey::default());
    // The key of each open array, whose items stand for it; none for an object.
    let (mut arrays, mut key) = (Vec::<Option<String>>::new(), String::new());
    while let Ok(Some(token)) = scanner.next(bytes, false) {
        let raw = &bytes[scanner.start..scanner.at];
        let spelt = || {
            let mut out = Vec::new();
            let bare = raw.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\""));
            unescape(bare.unwrap_or(raw), Encoding::UTF_8, &mut out);
            String::from_utf8_lossy(&out).into_owned()
        };
        let array = arrays.last().and_then(Option::as_deref);
        let name = array.unwrap_or(if arrays.is_empty() { "" } else { &key });
        match token {
            Token::Key => key = spelt(),
            Token::Array => arrays.push(Some(name.into())),
            Token::Object => {
                survey.open(name, array.is_some());
                arrays.push(None);
            }
            Token::Close => {
                if array.is_none() {
                    survey.close();
                }
                arrays.pop();
            }
            Token::Text | Token::Number | Token::Boolean | Token::Null => {
                survey.open(name, array.is_some());
                survey.text(|| if token == Token::Null { String::new() } else { spelt() });
                survey.close();
            }
        }
    }
    survey
}
