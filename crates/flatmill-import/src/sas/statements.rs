//! Splits a SAS program into statements, without its comments and its data lines.

use flatmill_core::error::Result;

use crate::layout::Layout;
use crate::tokens::Token;

pub fn split(layout: &Layout) -> Result<Vec<Vec<Token<'_>>>> {
    let word = pattern!(
        r#"(?x) '(?:[^']|'')*' | "(?:[^"]|"")*" | /\* | %\* | \$?(?:[\pL_]\w*|[0-9]+)\.[0-9]* | \.[0-9]+ | \w+ | \S"#
    );
    let (text, mut at) = (layout.text.as_str(), 0);
    let (mut statements, mut statement) = (Vec::new(), Vec::<Token<'_>>::new());
    while let Some(found) = word.find_at(text, at) {
        let token = Token { text: found.as_str(), line: layout.line_at(found.start()) };
        let past = |mark: &str| text[found.end()..].find(mark).map(|offset| found.end() + offset + mark.len());
        at = found.end();
        match token.text {
            "/*" => at = past("*/").ok_or_else(|| layout.refusal(token.line, "this comment is never closed"))?,
            "*" | "%*" if statement.is_empty() => at = past(";").unwrap_or(text.len()),
            "'" | "\"" => return layout.refuse(token.line, "this quote is never closed"),
            ";" if statement.is_empty() => {}
            ";" => {
                if statement.len() == 1 && statement[0].is("cards datalines lines cards4 datalines4") {
                    at = past(if statement[0].text.ends_with('4') { ";;;;" } else { ";" }).unwrap_or(text.len());
                }
                statements.push(std::mem::take(&mut statement));
            }
            _ => statement.push(token),
        }
    }
    match statement.first() {
        Some(first) if first.is("input") => {
            layout.refuse(first.line, "this INPUT has no closing `;`; is the file whole?")
        }
        _ => Ok(statements),
    }
}
