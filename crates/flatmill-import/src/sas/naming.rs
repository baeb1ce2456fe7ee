//! KEEP, DROP and RENAME, which decide by what names later statements know the variables.

use std::collections::HashSet;

use super::recodes::Recodes;
use super::syntax::is_assignment;
use crate::tokens::{Cursor, Token, split_at_word};

/// A word such as KEEP, DROP or RENAME, and the list that follows it.
type Naming<'a> = (Token<'a>, &'a [Token<'a>]);

impl<'a> Recodes<'a> {
    /// Carries out the options of a data set, such as `drop = a b rename = (c = d)`.
    pub(super) fn apply_options(&mut self, mut options: &'a [Token<'a>]) {
        let mut namings = Vec::new();
        while let [word, _, rest @ ..] = options {
            let (value, after) = split_at_word(rest, "=");
            let length = if after.is_empty() { value.len() } else { value.len().saturating_sub(1) };
            namings.push((*word, &rest[..length]));
            options = &rest[length..];
        }
        self.apply_namings(&namings);
        for (word, condition) in namings.into_iter().filter(|(word, _)| word.is("where") && self.reads_file) {
            self.codes.keep_lines(self.codes.condition(Cursor::new(self.layout, condition)), word.line);
        }
    }

    /// Carries out the KEEP, DROP and RENAME statements of a step, which take effect when it ends.
    pub(super) fn apply_statements(&mut self, statements: &'a [Vec<Token<'a>>]) {
        let others = statements.iter().filter(|statement| !is_assignment(statement));
        self.apply_namings(&others.map(|statement| (statement[0], &statement[1..])).collect::<Vec<_>>());
    }

    fn apply_namings(&mut self, namings: &[Naming<'a>]) {
        let lists = |wanted: &'static str| {
            let lists = namings.iter().filter(move |(word, _)| word.is(wanted));
            lists.flat_map(|(_, list)| list.iter().copied()).filter(|token| !token.is("( )")).collect::<Vec<_>>()
        };
        for (word, is_kept) in [("keep", true), ("drop", false)] {
            let list = lists(word);
            let names = self.arrays.variables(Cursor::new(self.layout, &list), &self.codes);
            if let Some(names) = names.filter(|names| !names.is_empty()) {
                let indices: HashSet<_> = names.iter().filter_map(|name| self.codes.find(name)).collect();
                self.codes.drop_names(|index| indices.contains(&index) != is_kept);
            }
        }
        self.rename(&lists("rename"));
    }

    /// A list such as `a = b c = d`.
    fn rename(&mut self, list: &[Token<'a>]) {
        let pair = |words: &[Token<'a>]| match words {
            [old, equals, new] if equals.is("=") => old.name().zip(new.name()),
            _ => None,
        };
        match list.chunks(3).map(pair).collect::<Option<Vec<_>>>() {
            Some(pairs) if pairs.is_empty() => {}
            Some(pairs) => {
                self.arrays.rename(&pairs, &self.codes);
                self.codes.rename(&pairs);
            }
            None => self.codes.lose_names(|_| true),
        }
    }
}
