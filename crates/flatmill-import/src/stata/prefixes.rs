//! The command behind prefixes such as `quietly`, `by id:` and `if _rc`.

use crate::tokens::{Token, split_at_word};

/// The commands that are looked for behind a condition.
const COMMANDS: &str = "replace mvdecode mvencode recode rename ren exit continue use preserve restore";

/// Whether a word is `full`, or a start of it with at least `least` letters.
pub(super) fn abbreviates(word: Token<'_>, full: &str, least: usize) -> bool {
    word.text.len() >= least && full.starts_with(word.text)
}

/// A command without its prefixes, and whether the prefixes leave it sure to run, once and on the data in memory.
pub(super) fn bare<'t, 'a>(mut command: &'t [Token<'a>]) -> (&'t [Token<'a>], bool) {
    let mut is_sure = true;
    while let [first, rest @ ..] = command {
        let is_quiet = [("quietly", 3), ("noisily", 1), ("capture", 3), (":", 1)];
        let after_colon = split_at_word(rest, ":").1;
        let is_neutral = abbreviates(*first, "bysort", 2) || first.is("version xi");
        command = if is_quiet.iter().any(|&(full, least)| abbreviates(*first, full, least)) {
            rest
        } else if first.is("if else") {
            is_sure = false;
            let (before_options, _) = split_at_word(rest, ",");
            &rest[split_at_word(before_options, COMMANDS).0.len()..]
        } else if !first.is("for") && after_colon.len() > 1 && (is_neutral || after_colon[1].is(COMMANDS)) {
            is_sure &= is_neutral;
            after_colon
        } else {
            break;
        };
    }
    (command, is_sure)
}
