//! How sensitive values are masked.

use std::borrow::Cow;

use super::show::Quoted;

/// A value of fewer characters shows none of them.
const SHORTEST_WITH_END: usize = 8;
const SHOWN_AT_END: usize = 4;
/// A quotation of unknown origin that has this many digits may hold a sensitive number.
const TELLING_DIGITS: usize = 4;

/// How much of a value a person may see. The variants are in rising order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    #[default]
    Open,
    /// The value of a `sensitive` field.
    OnlyEnd,
    /// What may hold some other part of such a value.
    Hidden,
    /// The same where that value is a stored number, whose bytes may look like spaces and signs.
    Blank,
}

impl Secrecy {
    /// That of a value which is worked out from one of this secrecy.
    pub fn derived(self) -> Secrecy {
        if self == Secrecy::Open { Secrecy::Open } else { Secrecy::Hidden }
    }

    /// The text with a `*` for each character that is not shown.
    pub fn mask(self, text: &str) -> Cow<'_, str> {
        match self {
            Secrecy::Open => text.into(),
            Secrecy::OnlyEnd => {
                let count = text.chars().count();
                let masked = if count < SHORTEST_WITH_END { count } else { count - SHOWN_AT_END };
                std::iter::repeat_n('*', masked).chain(text.chars().skip(masked)).collect()
            }
            // Spaces and signs stay, since they show how a damaged record is built.
            Secrecy::Hidden => text
                .chars()
                .map(|c| if c.is_ascii_punctuation() || c.is_ascii_whitespace() { c } else { '*' })
                .collect(),
            Secrecy::Blank => "*".repeat(text.chars().count()).into(),
        }
    }

    /// Masks the data in a message: its `value`, which it may start with, and whatever else it quotes.
    pub fn mask_words(self, words: &str, value: Option<&str>) -> String {
        if self == Secrecy::Open {
            return words.into();
        }
        let Some(value) = value.filter(|value| !value.is_empty()) else {
            return mask_quotations(words, |_| true);
        };
        let masked = self.mask(value);
        let (start, rest) = words.strip_prefix(value).map_or(("", words), |rest| (&masked, rest));
        let parts: Vec<_> =
            rest.split(&Quoted(value).to_string()).map(|part| mask_quotations(part, |_| true)).collect();
        format!("{start}{}", parts.join(&Quoted(&masked).to_string()))
    }
}

/// Masks what a run's stop quotes of an input that could not be divided into fields. Headings and names of elements,
/// which have few digits, stay.
pub fn mask_quoted_numbers(words: &str) -> String {
    mask_quotations(words, |text| text.bytes().filter(u8::is_ascii_digit).count() >= TELLING_DIGITS)
}

/// A quotation ends at a double quote that ends a word, since the quoted text may have quotes of its own.
fn mask_quotations(words: &str, is_secret: impl Fn(&str) -> bool) -> String {
    let mut masked = String::new();
    let mut rest = words;
    while let Some((before, after)) = rest.split_once('"') {
        let ends_word = |&at: &usize| {
            let next = after[at + 1..].trim_start_matches([',', ';', ':', ')']);
            next.is_empty() || next.starts_with(' ')
        };
        let end = after.match_indices('"').map(|(at, _)| at).find(ends_word).unwrap_or(after.len());
        let (quoted, closed) = after.split_at(end);
        let is_masked = quoted.starts_with("****");
        let secrecy = if is_secret(quoted) && !is_masked { Secrecy::Hidden } else { Secrecy::Open };
        let (quote, later) = closed.split_at(closed.len().min(1));
        masked.extend([before, "\"", &secrecy.mask(quoted), quote]);
        rest = later;
    }
    masked + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_keeps_its_own_words() {
        let mask = |words, value| Secrecy::OnlyEnd.mask_words(words, Some(value));
        assert_eq!(mask("1 is below the minimum, 10", "1"), "* is below the minimum, 10");
        assert_eq!(
            mask(r#""12" 45678" reads as "12", not so"#, r#"12" 45678"#),
            r#""*****5678" reads as "**", not so"#
        );
        assert_eq!(mask_quoted_numbers(r#""id" is not in "a","1234", so"#), r#""id" is not in "*","****", so"#);
    }
}
