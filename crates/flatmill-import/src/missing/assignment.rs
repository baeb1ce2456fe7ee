//! What an assignment does to a variable: it makes it missing, divides it, or gives it a value that is not followed.

use super::codes::{Language, MissingCodes, untranslated};
use super::comparison::{Constant, Test};
use crate::tokens::{Cursor, Token, split_at_word};

const MOST_DEPTH: usize = 20;
/// The functions that give their second argument if the first holds, and else their third.
const CHOICES: &str = "ifn ifc cond";

/// Works out the condition under which a statement runs. It gives `None` if that has no translation.
pub(crate) type LazyGuard<'g> = &'g dyn Fn() -> Option<Test>;

impl MissingCodes<'_> {
    /// Carries out `name = value`, and says whether that is translated. An error is why it must be refused.
    pub(crate) fn assign(&mut self, name: &str, value: Cursor<'_>, guard: LazyGuard<'_>) -> Result<bool, String> {
        match self.find(name) {
            Some(index) if self.is_read[index] => self.give(index, value, guard, 0),
            // Reading it will overwrite the value.
            Some(_) => Ok(true),
            None if self.may_be_lost(name) => self.check_unknown(value).map(|()| false),
            None => Ok(false),
        }
    }

    /// Carries out an assignment to any one of some variables.
    pub(crate) fn assign_any(&mut self, mut indices: Vec<usize>, value: Cursor<'_>) -> Result<bool, String> {
        indices.retain(|&index| self.is_read[index]);
        if !indices.is_empty() || self.has_lost_names {
            self.check_unknown(value)?;
        }
        indices.into_iter().for_each(|index| self.change(index));
        Ok(false)
    }

    /// For an assignment to an unknown variable: refuses a value that divides it or may make it missing.
    fn check_unknown(&self, value: Cursor<'_>) -> Result<(), String> {
        match value.rest {
            [.., over, divisor] if over.is("/") && is_power_of_ten(*divisor) => Err(DOUBTFUL_DIVISION.into()),
            _ if self.may_be_missing(&value, None) => Err(untranslated("a variable")),
            _ => Ok(()),
        }
    }

    /// Carries out an assignment to a variable that has been read.
    fn give(&mut self, index: usize, value: Cursor<'_>, guard: LazyGuard<'_>, depth: usize) -> Result<bool, String> {
        let is_same = |name: &Token<'_>| self.find(name.text) == Some(index);
        match value.rest {
            [same] if is_same(same) => return Ok(true),
            [same, over, divisor] if is_same(same) && over.is("/") && is_power_of_ten(*divisor) => {
                let applies_always = guard().ok_or(DOUBTFUL_DIVISION)?.is_always();
                let decimal_places = divisor.text.len() as u32 - 1;
                if applies_always && self.divide(index, decimal_places) {
                    return Ok(true);
                }
            }
            _ => {}
        }
        if after_missing(value.clone()).is_some_and(<[_]>::is_empty) {
            return self.make_missing(index, guard(), value.line).map(|()| true);
        }
        if let Some([condition, yes, no]) = choice(value.rest).filter(|_| depth < MOST_DEPTH) {
            let argument = |rest| Cursor { rest, ..value.clone() };
            let test = self.condition(argument(condition));
            let first = self.give(index, argument(yes), &|| Some(guard()?.and(test.clone()?)), depth + 1)?;
            let second = self.give(index, argument(no), &|| Some(guard()?.and(test.clone()?.negated())), depth + 1)?;
            return Ok(first && second);
        }
        if self.may_be_missing(&value, Some(index)) {
            return Err(self.refusal(index));
        }
        if self.tests[index].iter().any(|test| test == "TRUE") {
            return Err(REFILLED.into());
        }
        self.change(index);
        Ok(false)
    }

    /// Whether a value may be missing: it comes from a macro or an unknown variable, or has a missing value as a
    /// possible result. `target` is the variable that gets it, if that is known.
    fn may_be_missing(&self, value: &Cursor<'_>, target: Option<usize>) -> bool {
        let is_text = target.is_some_and(|index| self.variables[index].is_text());
        let tokens = value.rest;
        if let [only] = tokens
            && let Some(name) = only.name()
        {
            return !name.starts_with('_') && self.find(name).is_none();
        }
        let chooses = tokens.iter().any(|token| token.is(CHOICES) || token.is("choosen choosec"));
        let macro_marks = if self.language == Language::Sas { "& %" } else { "$ `" };
        let compares = |token: Option<&Token<'_>>| token.is_some_and(|token| token.is("= < > ! ^ ~ eq ne lt le gt ge"));
        tokens.iter().enumerate().any(|(at, token)| {
            let Some(after) = after_missing(Cursor { rest: &tokens[at..], ..value.clone() }) else {
                return token.is(macro_marks) && (at == 0 || chooses);
            };
            // Functions on text take blanks and points as arguments.
            let is_result = chooses || tokens.len() == 1 || (!is_text && token.is("."));
            is_result && !compares(tokens[..at].last()) && !compares(after.first())
        })
    }
}

const DOUBTFUL_DIVISION: &str = "it is not known which values this divides, so their decimals would be wrong; remove \
    the statement, and say it in the job with `implied` or a computed field";
const REFILLED: &str = "this fills a variable that was made missing throughout, and is not translated; remove both \
    statements, and say it in the job with a computed field";

fn is_power_of_ten(number: Token<'_>) -> bool {
    pattern!("^10{1,18}$").is_match(number.text)
}

/// What follows the missing value that the tokens start with.
fn after_missing(mut cursor: Cursor<'_>) -> Option<&[Token<'_>]> {
    (Constant::take(&mut cursor)? == Constant::Missing).then_some(cursor.rest)
}

/// The arguments of a value such as `ifn(x = 9, ., x)`.
fn choice<'t>(value: &'t [Token<'t>]) -> Option<[&'t [Token<'t>]; 3]> {
    let [function, open, inside @ ..] = value else { return None };
    (function.is(CHOICES) && open.is("(")).then_some(())?;
    let (condition, rest) = split_at_word(inside, ",");
    let (yes, rest) = split_at_word(rest.get(1..)?, ",");
    let (no, rest) = split_at_word(rest.get(1..)?, ", )");
    matches!(rest, [close] if close.is(")")).then_some([condition, yes, no])
}
