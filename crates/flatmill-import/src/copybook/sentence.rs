//! A copybook's text, in fixed or free form, as sentences of words.

use flatmill_core::error::Result;

use crate::draft::Draft;
use crate::layout::Layout;

/// In fixed form, the indicator follows the sequence area, and code ends where the identification area starts.
const INDICATOR: usize = 6;
const CODE_END: usize = 72;
const CARD: usize = 80;

#[derive(Clone, Debug)]
pub struct Word {
    /// In capitals, unless it holds a literal.
    pub text: String,
    pub line: usize,
}

pub fn sentences(layout: &Layout, draft: &mut Draft) -> Result<Vec<Vec<Word>>> {
    let mut fixed = layout.text.lines().find_map(starts_fixed).unwrap_or(true);
    let mut lines: Vec<(usize, String)> = Vec::new();
    for (number, line) in (1..).zip(layout.text.lines()) {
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
    let (mut sentences, mut open) = (Vec::new(), Vec::new());
    for (line, code) in lines {
        let Some(words) = words(&code) else { return layout.refuse(line, "a quote is not closed") };
        for word in words {
            let text = word.trim_end_matches([',', ';']);
            let (text, closes) = text.strip_suffix('.').map_or((text, false), |text| (text, true));
            if !text.is_empty() {
                open.push(Word {
                    text: if text.contains(['"', '\'']) { text.into() } else { text.to_uppercase() },
                    line,
                });
            }
            if (closes || text.eq_ignore_ascii_case("END-EXEC")) && !open.is_empty() {
                sentences.push(std::mem::take(&mut open));
            }
        }
    }
    if let Some(last) = open.last() {
        draft.note(last.line, "the last entry has no period; the copybook may be cut short");
        sentences.push(open);
    }
    Ok(sentences)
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
    let (sequence, indicator) = (String::from_iter(sequence), rest.first().copied().unwrap_or(' '));
    let is_indented_code = sequence.starts_with(' ') && starts_fixed(line) == Some(false) && indicator != '-';
    if sequence.trim_start().starts_with('*') || !" *-/dD$".contains(indicator) || is_indented_code {
        return (' ', line.into());
    }
    let Some(code) = chars.get(INDICATOR + 1..) else { return (indicator, String::new()) };
    let (code, margin) = code.split_at(code.len().min(CODE_END - INDICATOR - 1));
    let (code, margin) = (String::from_iter(code), String::from_iter(margin));
    // Code that runs on past column 72 has not reached its period there.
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

/// The words before any `*>`, or `None` if a literal is left open.
fn words(code: &str) -> Option<Vec<&str>> {
    let (mut words, mut start, mut quote, mut end) = (Vec::new(), 0, None, code.len());
    for (at, c) in code.char_indices() {
        match quote {
            Some(open) => quote = quote.filter(|_| c != open),
            None if c == '"' || c == '\'' => quote = Some(c),
            None if code[at..].starts_with("*>") => {
                end = at;
                break;
            }
            None if c.is_whitespace() => {
                words.push(&code[start..at]);
                start = at + c.len_utf8();
            }
            None => {}
        }
    }
    words.push(&code[start..end]);
    quote.is_none().then_some(words)
}
