//! The words of a SAS or Stata program, each with its line.

use flatmill_core::error::Result;
use flatmill_core::problem::show::{Quoted, counted};

use crate::draft::Draft;
use crate::layout::LayoutText;

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    pub line: usize,
}

impl<'a> Token<'a> {
    /// Whether it is one of the space-separated `words`, in any letter case.
    pub(crate) fn is(self, words: &str) -> bool {
        words.split(' ').any(|word| word.eq_ignore_ascii_case(self.text))
    }

    pub(crate) fn number(self) -> Option<u32> {
        self.text.parse().ok()
    }

    pub(crate) fn name(self) -> Option<&'a str> {
        pattern!(r"^[\pL_]\w*$").is_match(self.text).then_some(self.text)
    }

    /// Whether `next` follows it in the same text, with no space between them.
    pub(crate) fn touches(self, next: Token<'_>) -> bool {
        self.text.as_bytes().as_ptr_range().end == next.text.as_ptr()
    }

    /// What stands between its quotes.
    pub(crate) fn string(self) -> Option<String> {
        let text = self.text.strip_prefix('`').and_then(|text| text.strip_suffix('\'')).unwrap_or(self.text);
        let quote = ["\"", "'"].into_iter().find(|quote| text.starts_with(quote))?;
        Some(text[1..].strip_suffix(quote)?.replace(&quote.repeat(2), quote))
    }
}

/// The text of some tokens, with one space wherever they have any between them.
pub(crate) fn written(tokens: &[Token<'_>]) -> String {
    let words = tokens.chunk_by(|token, next| token.touches(*next));
    words.map(|word| word.iter().map(|token| token.text).collect::<String>()).collect::<Vec<_>>().join(" ")
}

/// Splits the tokens before the first one that is among the space-separated `words` and is not inside brackets.
pub(crate) fn split_at_word<'t, 'a>(tokens: &'t [Token<'a>], words: &str) -> (&'t [Token<'a>], &'t [Token<'a>]) {
    let mut depth = 0;
    let is_it = |token: &Token<'_>| {
        let is_outside = depth == 0;
        depth += i32::from(token.is("( [")) - i32::from(token.is(") ]"));
        is_outside && token.is(words)
    };
    tokens.split_at(tokens.iter().position(is_it).unwrap_or(tokens.len()))
}

/// Reads a statement from left to right.
#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    pub layout: &'a LayoutText,
    pub rest: &'a [Token<'a>],
    /// The line of the token that was taken last.
    pub line: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(layout: &'a LayoutText, tokens: &'a [Token<'a>]) -> Cursor<'a> {
        Cursor { layout, rest: tokens, line: tokens.first().map_or(1, |token| token.line) }
    }

    /// Takes the next token if `read` finds something in it.
    pub(crate) fn take<T>(&mut self, read: impl FnOnce(Token<'a>) -> Option<T>) -> Option<T> {
        let (&token, rest) = self.rest.split_first()?;
        let found = read(token)?;
        self.rest = rest;
        self.line = token.line;
        Some(found)
    }

    /// Takes the next token if it is one of the space-separated `words`, and says whether it did.
    pub(crate) fn eat(&mut self, words: &str) -> bool {
        self.take(|token| token.is(words).then_some(())).is_some()
    }

    pub(crate) fn number(&mut self, what: &str) -> Result<u32> {
        self.take(Token::number).map_or_else(|| self.expected(what), Ok)
    }

    pub(crate) fn expect(&mut self, mark: &str) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { self.expected(&format!("`{mark}`")) }
    }

    pub(crate) fn expected<T>(&self, what: &str) -> Result<T> {
        match self.rest.first() {
            Some(token) => self.layout.refuse(token.line, format!("expected {what}, not {}", Quoted(token.text))),
            None => self.refuse(format!("expected {what} after this")),
        }
    }

    pub(crate) fn refuse<T>(&self, message: impl AsRef<str>) -> Result<T> {
        self.layout.refuse(self.line, message)
    }

    /// The width of the columns from `start` to `end`.
    pub(crate) fn width(&self, start: u32, end: u32) -> Result<u32> {
        match start {
            0 => self.refuse("columns count from 1"),
            _ if end < start => self.refuse(format!("the columns {start}-{end} end before they start")),
            _ => Ok(end - start + 1),
        }
    }

    pub(crate) fn refuse_several_lines<T>(&self) -> Result<T> {
        self.refuse("a record that spans several lines is not translated; flatmill reads a record from each line")
    }
}

/// Statements that are not translated. Those that follow each other with the same first word share a note.
#[derive(Default)]
pub(crate) struct Skipped(Vec<SkippedRun>);

struct SkippedRun {
    word: String,
    first_line: usize,
    last_line: usize,
    count: u64,
}

impl Skipped {
    pub(crate) fn add(&mut self, Token { text, line }: Token<'_>) {
        match self.0.last_mut() {
            Some(run) if run.word.eq_ignore_ascii_case(text) => {
                run.last_line = line;
                run.count += 1;
            }
            _ => self.0.push(SkippedRun { word: text.into(), first_line: line, last_line: line, count: 1 }),
        }
    }

    pub(crate) fn note(self, draft: &mut Draft) {
        for SkippedRun { word, first_line, last_line, count } in self.0 {
            let until = if last_line > first_line { format!(", up to line {last_line}") } else { String::new() };
            let statements = counted(count, "statement");
            draft.note(first_line, format!("not translated: {statements} starting with {}{until}", Quoted(&word)));
        }
    }
}
