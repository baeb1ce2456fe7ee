//! Splits a SAS program into statements, without its data lines.

use flatmill_core::error::Result;
use regex::Regex;

use super::macros::{self, InputMacros};
use super::syntax::input_at;
use crate::layout::{FileRange, LayoutText};
use crate::tokens::Token;

fn word() -> &'static Regex {
    pattern!(
        r#"(?x) '(?:[^']|'')*' | "(?:[^"]|"")*" | /\* | %\* | \$?(?:[\pL_]\w*|[0-9]+)\.[0-9]* | \.[0-9]+ | \w+ | \S"#
    )
}

pub(super) struct SasProgram<'a> {
    pub statements: Vec<Vec<Token<'a>>>,
    /// The statements in comments that may make values missing, and the arrays and blocks around them.
    pub commented: Vec<Vec<Token<'a>>>,
}

pub(super) fn split(layout: &LayoutText) -> Result<SasProgram<'_>> {
    let mut commented = Vec::new();
    let text = layout.text.as_str();
    let mut at = 0;
    let mut tokens = Vec::<Token<'_>>::new();
    // Where in `tokens` the present statement starts.
    let mut start = 0;
    while let Some(found) = word().find_at(text, at) {
        let token = Token { text: found.as_str(), line: layout.line_at(found.start()) };
        let past = |mark: &str| text[found.end()..].find(mark).map(|offset| found.end() + offset + mark.len());
        at = found.end();
        match token.text {
            "/*" => {
                at = past("*/").ok_or_else(|| layout.refusal(token.line, "this comment is never closed"))?;
                commented.extend(in_comment(layout, found.end()..at - "*/".len()));
            }
            "*" | "%*" if is_statement_start(&tokens[start..]) => {
                at = past(";").unwrap_or(text.len());
                commented.extend(in_comment(layout, found.end()..at));
            }
            "'" | "\"" => return layout.refuse(token.line, "this quote is never closed"),
            ";" => {
                if let [word] = tokens[start..]
                    && word.is("cards datalines lines cards4 datalines4")
                {
                    at = past(if word.text.ends_with('4') { ";;;;" } else { ";" }).unwrap_or(text.len());
                }
                tokens.push(token);
                start = tokens.len();
            }
            _ => tokens.push(token),
        }
    }
    if let Some(first) = tokens.get(start).filter(|first| first.is("input")) {
        return layout.refuse(first.line, "this INPUT has no closing `;`; is the file whole?");
    }
    let mut statements = statements_of(&macros::expanded(layout, &tokens, InputMacros::RunWhenCalled)?);
    if !statements.iter().any(|statement| input_at(statement).is_some()) {
        // The macro that reads the data is for another program to call.
        statements = statements_of(&macros::expanded(layout, &tokens, InputMacros::RunWhereDefined)?);
    }
    Ok(SasProgram { statements, commented })
}

/// Whether the next token starts a statement. `tokens` are those since the last `;`, and may only be macro calls.
fn is_statement_start(mut tokens: &[Token<'_>]) -> bool {
    while let Some(length) = macros::call_length(tokens) {
        tokens = &tokens[length..];
    }
    tokens.is_empty()
}

/// Splits tokens at each `;`. The call of a macro that is defined elsewhere is a statement of its own.
fn statements_of<'a>(tokens: &[Token<'a>]) -> Vec<Vec<Token<'a>>> {
    let mut statements = Vec::new();
    for mut statement in tokens.split(|token| token.text == ";") {
        while !statement.is_empty() {
            let (first, rest) = statement.split_at(macros::call_length(statement).unwrap_or(statement.len()));
            statements.push(first.to_vec());
            statement = rest;
        }
    }
    statements
}

/// The statements among a comment's prose.
fn in_comment(layout: &LayoutText, comment: FileRange) -> Vec<Vec<Token<'_>>> {
    // Prose may have an "if" of its own, so the statement starts at the last one.
    let statement = pattern!(
        r"(?isx) \A[\s*]*((?:else|array|do|missing)\s.*|end\s*)\z | \A.*\b(if\b.*\bthen\b.*)\z | \A\s*(\w+\s*=\s*\.\w?\s*)\z"
    );
    let mut statements = Vec::new();
    let mut start = comment.start;
    for candidate in layout.text[comment].split(';') {
        if let Some(found) = statement.captures(candidate).and_then(|groups| groups.iter().skip(1).flatten().next()) {
            let line = layout.line_at(start + found.start());
            statements.push(word().find_iter(found.as_str()).map(|word| Token { text: word.as_str(), line }).collect());
        }
        start += candidate.len() + 1;
    }
    statements
}
