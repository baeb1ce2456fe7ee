//! Text words as sentences of whole words.

use super::text::TextWord;
use crate::draft::Draft;

#[derive(Clone, Debug)]
pub(super) struct Word {
    /// In capitals, unless it holds a literal.
    pub text: String,
    pub line: usize,
}

pub(super) fn sentences(text: &[TextWord], draft: &mut Draft) -> Vec<Vec<Word>> {
    let mut sentences = Vec::new();
    let mut open = Vec::new();
    for parts in text.chunk_by(|before, next| next.touches && !before.is(".") && !next.is(".")) {
        if !parts[0].is(".") {
            let text: String = parts.iter().map(|part| part.text.as_str()).collect();
            let text = if text.contains(['"', '\'']) { text } else { text.to_uppercase() };
            open.push(Word { text, line: parts[0].line });
        }
        if (parts[0].is(".") || parts[0].is("END-EXEC")) && !open.is_empty() {
            sentences.push(std::mem::take(&mut open));
        }
    }
    if let Some(last) = open.last() {
        draft.note(last.line, "the last entry has no period; the copybook may be cut short");
        sentences.push(open);
    }
    sentences
}
