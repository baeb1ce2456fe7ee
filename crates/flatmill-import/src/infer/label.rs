//! The words that announce a footer, such as `Total`. A name in a record may start with such a word too.

use super::edges::is_figure;
use crate::field::snake;

const FOOTER_WORDS: &str = "total totals sum end eof";
/// These make a label only beside a number.
const COUNT_WORDS: &str = "rows row records record count page";
/// These make no label, but may stand in one.
const OTHER_WORDS: &str = "grand sub subtotal average mean all of the file report data list number lines items \
    s selected affected returned fetched";

/// How plainly a line says that it is a footer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    None,
    /// Its first word might be a label, but follows a figure, as in `7,End Street`.
    Later,
    /// It starts with a word that might be a label, as `Total Wine` and `Total sales` do.
    First,
    /// It is a label and figures, with no other word, or its label ends in a colon.
    Plain,
}

impl Label {
    pub(super) fn of(line: &str) -> Label {
        let words = snake(line);
        let mut worded = words.split('_').filter(|word| word.contains(char::is_alphabetic)).peekable();
        // A count may stand before its word, as in `3 rows`.
        let is_count = worded.peek().is_some_and(|word| is_in(COUNT_WORDS, word));
        let follows_figure = !is_count && words.split('_').next().is_some_and(is_figure);
        let is_usual = |word: &str| [FOOTER_WORDS, COUNT_WORDS, OTHER_WORDS].iter().any(|list| is_in(list, word));
        let is_bare = worded.peek().is_some() && worded.all(is_usual);
        let is_phrase = |text: &str| !text.contains("  ") && text.chars().all(|c| c.is_alphabetic() || c == ' ');
        let has_colon = line.split_once(':').is_some_and(|(before, _)| is_phrase(before.trim()));
        match is_labelled(line) {
            true if follows_figure => Label::Later,
            true if is_bare || has_colon => Label::Plain,
            true => Label::First,
            false if is_bare && !follows_figure => Label::Plain,
            false => Label::None,
        }
    }
}

/// Whether a line's first word is one such as `Total`.
pub(super) fn is_labelled(line: &str) -> bool {
    let words = snake(line);
    let first =
        words.split('_').find(|&word| word.contains(char::is_alphabetic) && word != "grand").unwrap_or_default();
    is_in(FOOTER_WORDS, first) || (is_in(COUNT_WORDS, first) && words.split('_').take(3).any(is_figure))
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
