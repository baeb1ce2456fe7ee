//! The commands that decide by what names later ones know the variables.

use super::lists;
use super::prefixes::abbreviates;
use crate::missing::MissingCodes;
use crate::tokens::{Token, split_at_word};

pub(super) fn act(command: &[Token<'_>], is_sure: bool, codes: &mut MissingCodes<'_>) {
    let (main, options) = split_at_word(command, ",");
    let [word, rest @ ..] = main else { return };
    if abbreviates(*word, "rename", 3) {
        rename(rest, options, is_sure, codes);
    } else if word.is("renvars renpfix reshape") {
        codes.lose_names(|_| true);
    } else if word.is("drop keep") && is_sure && !rest.iter().any(|word| word.is("if in")) {
        if let Some(indices) = lists::variables(rest, codes) {
            codes.drop_names(|index| indices.binary_search(&index).is_ok() == word.is("drop"));
        }
    } else if abbreviates(*word, "generate", 1) || word.is("egen clonevar") {
        let (target, _) = split_at_word(rest, "= :");
        target.last().into_iter().for_each(|name| add(*name, is_sure, codes));
    }
    for three in options.windows(3).filter(|three| abbreviates(three[0], "generate", 1) && three[1].is("(")) {
        add(three[2], is_sure, codes);
    }
}

/// A command that may not run cannot take the name of a variable that was read.
fn add(name: Token<'_>, is_sure: bool, codes: &mut MissingCodes<'_>) {
    let is_taken = codes.names().any(|(other, _)| other == name.text);
    if !is_taken {
        codes.add_name(name.text);
    } else if !is_sure {
        codes.find(name.text).into_iter().for_each(|index| codes.change(index));
    }
}

/// `rename a b`, `rename (a b) (c d)` or `rename a*, lower`. The new names of any other form are not known.
fn rename(words: &[Token<'_>], options: &[Token<'_>], is_sure: bool, codes: &mut MissingCodes<'_>) {
    let lists: Vec<_> = words.iter().copied().filter(|word| !word.is("( )")).collect();
    let old = match words {
        _ if !options.is_empty() => &lists[..],
        [open, rest @ ..] if open.is("(") => split_at_word(rest, ")").0,
        _ => words.chunk_by(|token, next| token.touches(*next)).next().unwrap_or_default(),
    };
    let indices = lists::variables(old, codes);
    let is_plain = lists.len() == 2 * old.len() && lists.iter().all(|word| word.name().is_some());
    match (options, &indices) {
        ([], _) if is_sure && is_plain => {
            let pairs = old.iter().zip(&lists[old.len()..]).map(|(old, new)| (old.text, new.text));
            codes.rename(&pairs.collect::<Vec<_>>());
        }
        ([_, case], Some(indices)) if is_sure && case.is("lower upper") => {
            let recased = |name: &str| if case.is("lower") { name.to_lowercase() } else { name.to_uppercase() };
            let meant = codes.names().filter(|(_, index)| indices.binary_search(index).is_ok());
            let pairs: Vec<_> = meant.map(|(name, _)| (name.to_owned(), recased(name))).collect();
            codes.rename(&pairs.iter().map(|(old, new)| (old.as_str(), new.as_str())).collect::<Vec<_>>());
        }
        _ => codes.lose_names(|index| indices.as_ref().is_none_or(|indices| indices.binary_search(&index).is_ok())),
    }
}
