//! A copybook's text, in fixed or free form, as COBOL's text words.

use flatmill_core::error::Result;
use flatmill_core::problem::show::Quoted;

use crate::draft::Draft;
use crate::layout::{FileRange, LayoutText};

/// In fixed form, the indicator follows the sequence area, and code ends where the identification area starts.
const INDICATOR: usize = 6;
const CODE_END: usize = 72;
const CARD: usize = 80;

/// What COPY and REPLACE work on: a word, a literal, a closing period, a bracket, a colon or `==`.
#[derive(Clone, Debug)]
pub(super) struct TextWord {
    pub text: String,
    pub line: usize,
    /// Whether no space parts it from the one before, as in `X(4)` and `:TAG:-NAME`.
    pub touches: bool,
}

impl TextWord {
    pub(super) fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub(super) fn is_literal(&self) -> bool {
        self.text.ends_with(['"', '\''])
    }

    /// Letter case counts only in a literal.
    pub(super) fn matches(&self, other: &TextWord) -> bool {
        if self.is_literal() { self.text == other.text } else { self.is(&other.text) }
    }

    pub(super) fn unquoted(&self) -> &str {
        self.text.trim_matches(['"', '\''])
    }
}

/// Reads a COPY or REPLACE statement from left to right.
pub(super) struct Statement<'a> {
    pub layout: &'a LayoutText,
    pub rest: &'a [TextWord],
    /// The line on which it starts.
    pub line: usize,
}

impl<'a> Statement<'a> {
    pub(super) fn eat(&mut self, word: &str) -> bool {
        let is_next = self.rest.first().is_some_and(|next| next.is(word));
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    /// The text words up to the next space or period.
    pub(super) fn whole_word(&mut self, wanted: &str) -> Result<&'a [TextWord]> {
        let is_mark = |word: &TextWord| word.is(".") || word.is("==");
        if self.rest.first().is_none_or(is_mark) {
            return self.expected(wanted);
        }
        let further = self.rest[1..].iter().take_while(|word| word.touches && !is_mark(word)).count();
        let (words, rest) = self.rest.split_at(1 + further);
        self.rest = rest;
        Ok(words)
    }

    pub(super) fn name(&mut self, wanted: &str) -> Result<String> {
        Ok(self.whole_word(wanted)?.iter().map(TextWord::unquoted).collect())
    }

    pub(super) fn end(&mut self) -> Result<()> {
        if self.eat(".") { Ok(()) } else { self.expected("its period") }
    }

    pub(super) fn expected<T>(&self, wanted: &str) -> Result<T> {
        let found = self.rest.first().map_or("the end of the text".into(), |word| Quoted(&word.text).to_string());
        self.refuse(&format!("this statement needs {wanted}, not {found}"))
    }

    pub(super) fn refuse<T>(&self, message: &str) -> Result<T> {
        self.layout.refuse(self.line, message)
    }
}

/// Whether a text is in fixed form, if it has an entry that shows it.
pub(super) fn is_fixed(text: &str) -> Option<bool> {
    text.lines().find_map(starts_fixed)
}

pub(super) fn words(layout: &LayoutText, range: FileRange, fixed: bool, draft: &mut Draft) -> Result<Vec<TextWord>> {
    let mut words = Vec::new();
    for (line, code) in code_lines(layout, range, fixed, draft)? {
        if split(&code, line, &mut words).is_none() {
            return layout.refuse(line, "a quote is not closed");
        }
    }
    Ok(words)
}

/// Each line's number and code, with continued lines joined.
fn code_lines(
    layout: &LayoutText,
    range: FileRange,
    mut fixed: bool,
    draft: &mut Draft,
) -> Result<Vec<(usize, String)>> {
    let first = layout.line_at(range.start);
    let text = &layout.text[range];
    let mut lines: Vec<(usize, String)> = Vec::new();
    for (number, line) in (first..).zip(text.lines()) {
        let (indicator, code) = if fixed { areas(line) } else { (' ', line.into()) };
        let bare = code.trim().trim_end_matches('.').to_uppercase();
        let ends_in_pic = |(_, before): &(usize, String)| {
            before.split_whitespace().next_back().is_some_and(|word| is_one_of(word, &["PIC", "PICTURE", "IS"]))
        };
        match indicator {
            '*' | '/' => {}
            'd' | 'D' => draft.note(number, "a `D` in column 7 marks a line for debugging, which is left out"),
            '-' => match lines.last_mut() {
                Some((_, before)) => join(before, code.trim_start()),
                None => return layout.refuse(number, "a `-` in column 7 continues a line, but none comes before"),
            },
            _ if is_conditional(indicator, &bare) => {
                let why = "conditional compilation is not followed; keep only the lines that apply";
                return layout.refuse(number, why);
            }
            _ if indicator == '$' || bare.starts_with(">>") || bare.starts_with("$SET") => {
                if bare.contains("SOURCE") {
                    fixed = bare.contains("FIXED");
                } else {
                    draft.note(number, "this compiler directive is not followed");
                }
            }
            _ if bare.starts_with('*') && !lines.last().is_some_and(ends_in_pic) => {}
            _ if code.trim().is_empty() || is_one_of(&bare, &["EJECT", "SKIP1", "SKIP2", "SKIP3"]) => {}
            _ => lines.push((number, code)),
        }
    }
    Ok(lines)
}

fn is_conditional(indicator: char, code: &str) -> bool {
    let directive = if indicator == '$' { Some(code) } else { code.strip_prefix(">>").or(code.strip_prefix('$')) };
    let keyword = directive.and_then(|directive| directive.split_whitespace().next());
    keyword.is_some_and(|keyword| is_one_of(keyword, &["IF", "EVALUATE"]))
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|other| other.eq_ignore_ascii_case(word))
}

/// For a line that starts an entry: whether its level number stands past the indicator.
fn starts_fixed(line: &str) -> Option<bool> {
    let is_entry = |code: &str| {
        let mut words = code.split_whitespace();
        words.next().is_some_and(|level| level.len() <= 2 && level.parse::<u8>().is_ok())
            && words.next().is_some_and(|name| name.contains(char::is_alphabetic) && !name.starts_with('*'))
    };
    let past = line.char_indices().nth(INDICATOR).and_then(|(at, _)| line[at..].strip_prefix(' '));
    if past.is_some_and(is_entry) { Some(true) } else { is_entry(line).then(|| line.starts_with('\t')) }
}

/// The indicator and the code of a line in fixed form. One that does not keep to the columns is all code.
fn areas(line: &str) -> (char, String) {
    let chars: Vec<char> = line.trim_end().chars().collect();
    if let Some(tab) = chars.iter().take(INDICATOR + 1).position(|&c| c == '\t') {
        return (' ', chars[if tab == INDICATOR { tab } else { 0 }..].iter().collect());
    }
    let (sequence, rest) = chars.split_at(chars.len().min(INDICATOR));
    let sequence = String::from_iter(sequence);
    let indicator = rest.first().copied().unwrap_or(' ');
    let is_indented_code = sequence.starts_with(' ') && starts_fixed(line) == Some(false) && indicator != '-';
    let is_statement = pattern!(r"(?i)^ {0,6}(COPY|REPLACE|EXEC|\+\+INCLUDE|-INC) +[^ ]").is_match(line);
    if is_statement || sequence.trim_start().starts_with('*') || !" *-/dD$".contains(indicator) || is_indented_code {
        return (' ', line.into());
    }
    let Some(code) = chars.get(INDICATOR + 1..) else { return (indicator, String::new()) };
    let (code, margin) = code.split_at(code.len().min(CODE_END - INDICATOR - 1));
    let code = String::from_iter(code);
    let margin = String::from_iter(margin);
    // Text past column 72 is code, and no identification, only if the entry has not reached its period by then.
    let is_closed = code.ends_with(' ') && code.trim_end().ends_with('.');
    let runs_on = !is_closed && (margin.ends_with('.') || margin.contains(". ") || chars.len() > CARD);
    (indicator, if runs_on { code + &margin } else { code })
}

/// Continues a literal after its new opening quote, or else the last word.
fn join(before: &mut String, more: &str) {
    match more.strip_prefix(['"', '\'']) {
        Some(rest) => before.push_str(rest),
        None => {
            before.truncate(before.trim_end().len());
            before.push_str(more);
        }
    }
}

/// Adds the text words before any `*>`. Gives `None` if a literal is left open.
fn split(code: &str, line: usize, words: &mut Vec<TextWord>) -> Option<()> {
    let text_word = pattern!(r#"(?i)(?:NX|[BGHNUXZ])?(?:(?:'[^']*')+|(?:"[^"]*")+)|==|[^\s():='"]+|\S"#);
    let mut last_end = None;
    for found in text_word.find_iter(code) {
        let mut text = found.as_str();
        if text == "'" || text == "\"" {
            return None;
        }
        let comment = text.find("*>").filter(|_| !text.ends_with(['"', '\'']));
        text = &text[..comment.unwrap_or(text.len())];
        // A period, comma or semicolon is punctuation only at a word's end. Elsewhere it is part of a picture.
        let after = &code[found.end()..];
        let ends_word = comment.is_some() || after.chars().next().is_none_or(|c| c.is_whitespace() || c == '=');
        if ends_word {
            text = text.trim_end_matches([',', ';']);
        }
        let closed = text.strip_suffix('.').filter(|_| ends_word);
        let text = closed.unwrap_or(text);
        if !text.is_empty() {
            words.push(TextWord { text: text.into(), line, touches: last_end == Some(found.start()) });
        }
        if closed.is_some() {
            words.push(TextWord { text: ".".into(), line, touches: true });
        }
        if comment.is_some() {
            break;
        }
        last_end = Some(found.end());
    }
    Some(())
}
