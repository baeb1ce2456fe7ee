//! Splits a dictionary or a do-file into commands and comments.

use regex::Regex;

use crate::layout::{FileRange, LayoutText};
use crate::tokens::Token;

fn word() -> &'static Regex {
    pattern!(
        r#"(?x) `"[^\n]*?"' | "[^"\n]*" | (?s:/\*.*?(?:\*/|\z)) | ///[^\n]*\n? | \w+://[^\s{]* | //[^\n]*
           | \#d[a-z]*[\ \t]*(?:;|cr) | %[0-9.]*[a-zA-Z] | [0-9]*\.[0-9]+\b | \w+ | \n | \S"#
    )
}

pub(super) struct DoFile<'a> {
    pub commands: Vec<Vec<Token<'a>>>,
    /// The commands in comments that may make values missing, and the loops around them.
    pub commented: Vec<Vec<Token<'a>>>,
}

pub(super) fn split(layout: &LayoutText, range: FileRange) -> DoFile<'_> {
    let mut commands = Vec::new();
    let mut command = Vec::<Token<'_>>::new();
    let mut end = "\n";
    let mut comments = Vec::new();
    let mut star = None;
    let start = range.start;
    let text = &layout.text[range];
    for found in word().find_iter(text) {
        match found.as_str() {
            word if word == end => {
                comments.extend(star.take().map(|star| star..found.start()));
                commands.push(std::mem::take(&mut command));
            }
            word if word.starts_with("#d") => end = if word.ends_with(';') { ";" } else { "\n" },
            _ if star.is_some() => {}
            "*" if command.is_empty() => star = Some(found.start()),
            word if word.starts_with("//") || word.starts_with("/*") => comments.push(found.range()),
            "\n" => {}
            text => command.push(Token { text, line: layout.line_at(start + found.start()) }),
        }
    }
    comments.extend(star.map(|star| star..text.len()));
    commands.push(command);
    commands.retain(|command| !command.is_empty());
    commands.iter_mut().for_each(drop_prefixes);
    let commented = comments.into_iter().flat_map(|at| commented(layout, start + at.start..start + at.end));
    DoFile { commands, commented: commented.collect() }
}

/// The words of one command.
pub(super) fn tokens(text: &str, line: usize) -> Vec<Token<'_>> {
    let words = word().find_iter(text).map(|found| Token { text: found.as_str(), line });
    words.filter(|token| !token.text.starts_with("//") && !token.text.starts_with("/*")).collect()
}

fn drop_prefixes(command: &mut Vec<Token<'_>>) {
    let prefixes = command.iter().take_while(|token| token.is("quietly qui capture cap noisily :")).count();
    // In a dictionary these may be variables.
    let known = "infix infile replace label mvdecode recode rename foreach forvalues {";
    if command.get(prefixes).is_some_and(|token| token.is(known)) {
        command.drain(..prefixes);
    }
}

fn commented(layout: &LayoutText, comment: FileRange) -> impl Iterator<Item = Vec<Token<'_>>> {
    let command =
        pattern!(r"(?m)\b(replace\s+\S+\s*=|mvdecode\s.*\bmv\s*\(|recode\s.*=|for(each|v\w*)\s.*\{)[^;\n]*|^[\s*/]*\}");
    let text = layout.text[comment.clone()].trim_end_matches("*/");
    command.find_iter(text).map(move |found| {
        let text = found.as_str().trim_start_matches(|c: char| c.is_whitespace() || "*/".contains(c));
        tokens(text, layout.line_at(comment.start + found.end() - 1))
    })
}
