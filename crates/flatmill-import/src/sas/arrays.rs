//! Arrays of variables, and the loops that go through them.

use std::collections::HashMap;

use super::declared::numbered;
use crate::missing::MissingCodes;
use crate::tokens::{Cursor, Token, split_at_word};

const MOST_TURNS: usize = 20_000;

/// One turn of a loop: the name of its counter, which `DO OVER` lacks, and the counter's value.
pub(super) type Counter<'a> = (Option<&'a str>, usize);

pub(super) struct Arrays<'a> {
    /// Each array's variables by its lower-case name, or `None` where they are not known.
    arrays: HashMap<String, Option<Vec<&'a str>>>,
    /// The name that each variable was given last.
    names: Vec<&'a str>,
}

impl<'a> Arrays<'a> {
    pub(super) fn new(codes: &MissingCodes<'a>) -> Arrays<'a> {
        Arrays {
            arrays: HashMap::new(),
            names: codes.variables.iter().map(|variable| variable.name.as_str()).collect(),
        }
    }

    /// Forgets the arrays, which last for only one step.
    pub(super) fn clear(&mut self) {
        self.arrays.clear();
    }

    /// Follows a renaming. Call it before `codes` is given the same pairs.
    pub(super) fn rename(&mut self, pairs: &[(&str, &'a str)], codes: &MissingCodes<'a>) {
        for (old, new) in pairs {
            codes.find(old).into_iter().for_each(|index| self.names[index] = new);
        }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.arrays.contains_key(&name.to_lowercase())
    }

    pub(super) fn get(&self, name: &str) -> Option<&[&'a str]> {
        self.arrays.get(&name.to_lowercase())?.as_deref()
    }

    /// Reads what follows ARRAY, as in `q {*} $ 2 q1-q9`. Gives `None` if its variables are not known.
    pub(super) fn declare<'t>(&mut self, mut cursor: Cursor<'t>, codes: &MissingCodes<'a>) -> Option<()> {
        let name = cursor.take(Token::name)?;
        self.arrays.insert(name.to_lowercase(), None);
        let mut size = None;
        if cursor.eat("( { [") {
            size = cursor.take(Token::number);
            cursor.eat("*");
            cursor.eat(") } ]").then_some(())?;
        }
        cursor.eat("$");
        cursor.take(Token::number);
        // First values may follow the variables.
        cursor.rest = split_at_word(cursor.rest, "(").0;
        let variables = match size {
            Some(size) if cursor.rest.is_empty() => self.series(name, 1, size as usize, 1, codes)?,
            _ => self.variables(cursor, codes)?,
        };
        self.arrays.insert(name.to_lowercase(), Some(variables));
        Some(())
    }

    /// A list such as `a, b`, `q1-q9`, `age--pay` or `_NUMERIC_`. A variable that is not read has an empty name.
    pub(super) fn variables(&self, mut cursor: Cursor<'_>, codes: &MissingCodes<'a>) -> Option<Vec<&'a str>> {
        // Another variable may have taken the name of one that was dropped.
        let present = |index: usize| Some(self.names[index]).filter(|name| codes.find(name) == Some(index));
        let mut names = Vec::new();
        while !cursor.rest.is_empty() {
            cursor.eat(", of");
            let word = cursor.take(|token| token.name().map(|_| token))?;
            if word.is("_all_ _numeric_ _character_ _char_") {
                let is_text = !word.is("_numeric_");
                let meant = |&index: &usize| word.is("_all_") || codes.variables[index].is_text() == is_text;
                names.extend((0..self.names.len()).filter(meant).map(|index| present(index).unwrap_or_default()));
            } else if !cursor.eat("-") {
                names.push(self.known(word.text, codes));
            } else if cursor.eat("-") {
                let indices = codes.find(word.text)?..=codes.find(cursor.take(Token::name)?)?;
                names.extend(indices.filter_map(present));
            } else {
                let first = numbered(word.text)?;
                let last = numbered(cursor.take(Token::name)?)?;
                names.extend(self.series(first.stem, first.number, last.number, first.digits, codes)?);
            }
            (names.len() <= MOST_TURNS).then_some(())?;
        }
        Some(names)
    }

    /// The turns of `DO OVER q`, `DO i = 1 TO 9` or `DO i = 1 TO DIM(q)`.
    pub(super) fn turns(&self, opening: &[Token<'a>]) -> Option<Vec<Counter<'a>>> {
        let (counter, first, last) = match opening {
            [_, over, array] if over.is("over") => (None, 1, self.get(array.text)?.len()),
            [_, counter, equals, first, to, last @ ..] if equals.is("=") && to.is("to") => {
                let last = match last {
                    [last] => last.number()? as usize,
                    [size, _, array, _] if size.is("dim hbound") => self.get(array.text)?.len(),
                    _ => return None,
                };
                (Some(counter.text), first.number()? as usize, last)
            }
            _ => return None,
        };
        (last <= MOST_TURNS).then(|| (first..=last).map(|turn| (counter, turn)).collect())
    }

    /// A statement with each known array element replaced by its variable.
    pub(super) fn resolved(&self, mut statement: &[Token<'a>], counters: &[Counter<'a>]) -> Vec<Token<'a>> {
        if self.arrays.is_empty() || statement[0].is("array") {
            return statement.to_vec();
        }
        let mut resolved = Vec::new();
        while let Some(&first) = statement.first() {
            let (text, length) = self.element(statement, counters).unwrap_or((first.text, 1));
            resolved.push(Token { text, ..first });
            statement = &statement[length..];
        }
        resolved
    }

    /// The variable that these tokens start by naming, and how many of them name it.
    fn element(&self, tokens: &[Token<'a>], counters: &[Counter<'a>]) -> Option<(&'a str, usize)> {
        let variables = self.get(tokens[0].text)?;
        let mut counters = counters.iter().rev();
        let (turn, length) = match tokens {
            [_, open, index, close, ..] if open.is("( { [") && close.is(") } ]") => {
                let counted = counters.find(|(name, _)| name.is_some_and(|name| index.is(name)));
                (counted.map(|(_, turn)| *turn).or(index.number().map(|turn| turn as usize))?, 4)
            }
            _ => (counters.find(|(name, _)| name.is_none())?.1, 1),
        };
        Some((variables.get(turn.checked_sub(1)?)?, length))
    }

    fn known(&self, name: &str, codes: &MissingCodes<'a>) -> &'a str {
        codes.find(name).map_or("", |index| self.names[index])
    }

    /// The variables whose names are a stem and a number of at least `digits` digits.
    fn series(
        &self,
        stem: &str,
        first: usize,
        last: usize,
        digits: usize,
        codes: &MissingCodes<'a>,
    ) -> Option<Vec<&'a str>> {
        (last.checked_sub(first)? < MOST_TURNS).then_some(())?;
        Some((first..=last).map(|number| self.known(&format!("{stem}{number:0digits$}"), codes)).collect())
    }
}
