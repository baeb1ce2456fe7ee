//! The INFILE statement: the data file and its options.

use flatmill_core::encoding::Encoding;
use flatmill_core::error::Result;
use flatmill_core::layout::LINE_LIMIT;
use flatmill_core::problem::show::Quoted;

use super::declared::Declared;
use crate::draft::{Draft, Table};
use crate::field;
use crate::tokens::{Cursor, Token};

const ENCODINGS: [(&str, &str); 5] = [
    ("wlatin1", "windows-1252"),
    ("wlatin2", "windows-1250"),
    ("wcyrillic", "windows-1251"),
    ("ebcdic", "cp037"),
    ("ebcdic1047", "cp1047"),
];

/// Returns the LRECL.
pub(super) fn translate(mut cursor: Cursor<'_>, declared: &Declared, draft: &mut Draft) -> Result<Option<u32>> {
    let is_macro = cursor.eat("&");
    let file =
        cursor.take(Some).and_then(|file| file.string().or(declared.files.get(&file.text.to_lowercase()).cloned()));
    if let Some(path) = file.filter(|_| !is_macro) {
        field::set_path(&path, cursor.line, draft);
    }
    let mut lrecl = None;
    let mut is_fixed = false;
    while let Some(option) = cursor.take(Some) {
        let value = if cursor.eat("=") { cursor.take(Some) } else { None };
        let word = value.map(|value| value.string().unwrap_or(value.text.into()).to_lowercase()).unwrap_or_default();
        let encoding = ENCODINGS.iter().find(|(theirs, _)| *theirs == word).map_or(word.as_str(), |(_, ours)| ours);
        match (option.text.to_lowercase().as_str(), value.and_then(Token::number)) {
            ("lrecl", Some(length)) => lrecl = Some(length),
            ("firstobs", Some(first @ 2..)) => _ = draft.input().set("header_lines", first - 1),
            ("recfm", _) if matches!(word.as_str(), "f" | "fb" | "v") => is_fixed = word != "v",
            ("encoding", _) if Encoding::named(encoding).is_some() => _ = draft.input().set("encoding", encoding),
            ("expandtabs", _) => {
                _ = draft.table("preprocess").set("rules", vec![Table::default().with("rule", "expand_tabs")])
            }
            ("firstobs", Some(_)) | ("pad" | "missover" | "truncover" | "termstr" | "ignoredoseof" | "end", _) => {}
            _ => draft.note(option.line, format!("the INFILE option {} is not translated", Quoted(option.text))),
        }
    }
    match lrecl {
        Some(length) if is_fixed => _ = draft.input().set("record_length", length),
        None if is_fixed => return cursor.refuse("RECFM=F needs LRECL, the length of a record"),
        Some(length @ 65_537..) => _ = draft.input().set("max_line_length", length.min(LINE_LIMIT)),
        _ => {}
    }
    Ok(lrecl)
}
