//! A job's regular expressions.

mod alphabet;

use std::sync::Arc;

use alphabet::Alphabet;
use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, Look};

/// The most memory that a pattern may take once its counts are written out.
const SIZE_LIMIT: usize = 10 << 20;

/// How much of a text a pattern must match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Start,
    Whole,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    /// It matches texts that are spelled in `alphabet`.
    regex: Regex,
    syntax: Arc<Hir>,
    alphabet: Arc<Alphabet>,
}

impl Pattern {
    /// The error is the rest of a sentence that starts with the key's name, such as "is not a regular expression: …".
    pub fn new(text: &str, reach: Reach) -> Result<Pattern, String> {
        let parsed = ParserBuilder::new().dot_matches_new_line(true).build().parse(text).map_err(|error| {
            let error = error.to_string();
            let why = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("is not a regular expression: {why}")
        })?;
        let (alphabet, narrowed) = Alphabet::narrow(&parsed);
        let end = if reach == Reach::Whole { Hir::look(Look::End) } else { Hir::empty() };
        let syntax = Hir::concat(vec![Hir::look(Look::Start), narrowed, end]);
        let config = Regex::config().nfa_size_limit(Some(SIZE_LIMIT));
        let regex =
            Regex::builder().configure(config).build_from_hir(&syntax).map_err(|error| match error.size_limit() {
                Some(_) => format!(
                    "is too large: with its counts written out it passes the limit of {} MiB; use + or * for a count",
                    SIZE_LIMIT >> 20
                ),
                None => format!("cannot be used: {error}"),
            })?;
        Ok(Pattern { regex, syntax: Arc::new(syntax), alphabet: Arc::new(alphabet) })
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(&*self.alphabet.spell(text))
    }

    /// An automaton that judges ASCII texts as the pattern does.
    pub fn for_ascii(&self) -> Option<NFA> {
        let config = thompson::Config::new().which_captures(WhichCaptures::None);
        thompson::Compiler::new().configure(config).build_from_hir(&self.syntax).ok()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn a_counted_class_is_small_and_counts_characters() {
        for text in [r"\w{1,255}", r"[\p{L} ]{1,255}", r"(?i)[\p{Lu}\p{M}'-]{1,255}"] {
            let pattern = Pattern::new(text, Reach::Whole).unwrap();
            assert!(pattern.regex.memory_usage() < 1 << 20, "{text}");
            assert!(pattern.is_match(&"ж".repeat(255)), "{text}");
            assert!(!pattern.is_match(&"ж".repeat(256)), "{text}");
            assert!(!pattern.is_match("ж€"), "{text}");
        }
    }

    #[test]
    fn it_matches_what_the_pattern_as_written_does() {
        const ATOMS: [&str; 14] = [
            r"\w",
            r"\W",
            r"\d",
            r"\s",
            r"\pL",
            r"\p{Lu}",
            r"[^\p{Greek}]",
            ".",
            "é",
            "(?i:ж|k)",
            r"\b",
            r"\B",
            "[à-ü]",
            r"(\pL€?)",
        ];
        let factor = (select(&ATOMS[..]), select(&["", "?", "*", "{1,2}"][..]));
        let text = "[aK1 \néÉªжЖα٣€\u{80}\u{A0}\u{212A}\u{301}\u{D7FF}\u{E000}😀\u{10FFFF}]{0,3}";
        let cases = (prop::collection::vec(factor, 1..4), prop::collection::vec(text, 60));
        let config = flatmill_testing::config(60);
        let outcome = TestRunner::new(config).run(&cases, |(factors, texts)| {
            let written: String = factors.iter().flat_map(|&(atom, count)| [atom, count]).collect();
            let oracle = regex::Regex::new(&format!(r"\A(?s:{written})\z")).unwrap();
            let pattern = Pattern::new(&written, Reach::Whole).unwrap();
            for text in texts {
                prop_assert_eq!(pattern.is_match(&text), oracle.is_match(&text), "{} on {:?}", written, text);
            }
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{failure}"));
    }
}
