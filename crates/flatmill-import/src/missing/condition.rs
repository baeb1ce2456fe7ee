//! A condition of SAS or Stata: variables compared with constants, and joined by and, or and not.

use std::cmp::Ordering;

use super::codes::{Language, MissingCodes};
use super::comparison::{Comparison, Constant, Test, number};
use crate::tokens::{Cursor, Token};

const MOST_DEPTH: usize = 20;

impl MissingCodes<'_> {
    /// The test that all these tokens make, if it has a translation.
    pub(crate) fn condition(&self, mut cursor: Cursor<'_>) -> Option<Test> {
        self.any(&mut cursor, 0).filter(|_| cursor.rest.is_empty())
    }

    fn any(&self, cursor: &mut Cursor<'_>, depth: usize) -> Option<Test> {
        let mut tests = vec![self.all(cursor, depth)?];
        while cursor.eat("or |") {
            tests.push(self.all(cursor, depth)?);
        }
        Some(Test::Any(tests))
    }

    fn all(&self, cursor: &mut Cursor<'_>, depth: usize) -> Option<Test> {
        let mut tests = vec![self.single(cursor, depth)?];
        while cursor.eat("and &") {
            tests.push(self.single(cursor, depth)?);
        }
        Some(Test::All(tests))
    }

    fn single(&self, cursor: &mut Cursor<'_>, depth: usize) -> Option<Test> {
        (depth < MOST_DEPTH).then_some(())?;
        if cursor.eat("not ! ~ ^ ¬") {
            // Both languages would negate just the variable in `not x = 1`.
            cursor.rest.iter().take(2).find(|token| token.is("("))?;
            return Some(self.single(cursor, depth + 1)?.negated());
        }
        if cursor.eat("(") {
            return self.any(cursor, depth + 1).filter(|_| cursor.eat(")"));
        }
        if cursor.rest.get(1).is_some_and(|next| next.is("(")) {
            return self.call(cursor);
        }
        if let Some(constant) = Constant::take(cursor) {
            let comparison = Comparison::take(cursor)?.mirrored();
            let index = self.variable(cursor)?;
            let test = self.compare(index, comparison, &constant)?;
            // Only in SAS is `7 <= x <= 9` a range.
            let Some(second) = Comparison::take(cursor) else { return Some(test) };
            (self.language == Language::Sas).then_some(())?;
            return Some(test.and(self.compare(index, second, &Constant::take(cursor)?)?));
        }
        let index = self.variable(cursor)?;
        if let Some(comparison) = Comparison::take(cursor) {
            return self.compare(index, comparison, &Constant::take(cursor)?);
        }
        let is_negated = cursor.eat("not ^ ~");
        (cursor.eat("in") && cursor.eat("(")).then_some(())?;
        let test = self.one_of(index, &constants(cursor)?)?;
        Some(if is_negated { test.negated() } else { test })
    }

    fn variable(&self, cursor: &mut Cursor<'_>) -> Option<usize> {
        self.find(cursor.take(Token::name)?)
    }

    /// `missing(x)`, `inlist(x, 8, 9)` or `inrange(x, 7, 9)`.
    fn call(&self, cursor: &mut Cursor<'_>) -> Option<Test> {
        let function = cursor.take(Some)?;
        cursor.eat("(");
        let index = self.variable(cursor)?;
        match &constants(cursor)?[..] {
            [] if function.is("missing mi") => self.compare(index, Comparison::EQUAL, &Constant::Missing),
            values if function.is("inlist") => self.one_of(index, values),
            [Constant::Number(least), Constant::Number(most)] if function.is("inrange") => {
                self.between(index, least, most)
            }
            _ => None,
        }
    }

    pub(crate) fn between(&self, index: usize, least: &str, most: &str) -> Option<Test> {
        let is_number = self.variables[index].is_number;
        self.test(index, format!("BETWEEN {least} AND {most}")).filter(|_| is_number)
    }

    pub(crate) fn one_of(&self, index: usize, values: &[Constant]) -> Option<Test> {
        let present = values.iter().filter(|value| **value != Constant::Missing);
        let literals: Vec<_> = present.map(|value| self.literal(index, value)).collect::<Option<_>>()?;
        let sql = match &literals[..] {
            [] => "IS NULL".into(),
            [only] => format!("= {only}"),
            _ => format!("IN ({})", literals.join(", ")),
        };
        let if_missing = literals.len() < values.len();
        self.test_with_missing(index, sql, if_missing)
    }

    pub(crate) fn compare(&self, index: usize, comparison: Comparison, constant: &Constant) -> Option<Test> {
        let is_above = self.language == Language::Stata && self.variables[index].is_number;
        let missing_is = if is_above { Ordering::Greater } else { Ordering::Less };
        if *constant != Constant::Missing {
            let sql = format!("{} {}", comparison.sql(), self.literal(index, constant)?);
            return self.test_with_missing(index, sql, comparison.holds(missing_is));
        }
        Some(match (comparison.holds(Ordering::Equal), comparison.holds(missing_is.reverse())) {
            (true, true) => Test::ALWAYS,
            (true, false) => self.test(index, "IS NULL".into())?,
            (false, true) => self.test(index, "IS NOT NULL".into())?,
            (false, false) => Test::NEVER,
        })
    }

    /// A constant as SQL, if the variable can be compared with it. SAS reads a text of digits as a number.
    fn literal(&self, index: usize, constant: &Constant) -> Option<String> {
        let variable = &self.variables[index];
        match constant {
            Constant::Number(number) if variable.is_number => Some(number.clone()),
            Constant::Text(text) if variable.is_number => number(text.trim_start_matches('-'), text.starts_with('-')),
            Constant::Text(text) if variable.is_text() && !text.contains(char::is_control) => {
                Some(format!("'{}'", text.replace('\'', "''")))
            }
            _ => None,
        }
    }

    /// A test that `sql` alone decides.
    fn test(&self, index: usize, sql: String) -> Option<Test> {
        let if_missing = false;
        self.test_with_missing(index, sql, if_missing)
    }

    /// A test that also holds for a missing value if `if_missing` is set.
    /// Gives `None` for a variable that may not hold the file's value.
    fn test_with_missing(&self, index: usize, sql: String, if_missing: bool) -> Option<Test> {
        (self.is_read[index] && !self.is_changed[index]).then_some(())?;
        let earlier_tests = self.tests[index].len();
        let is_divided = self.divisions[index] > 0;
        Some(Test::Value { index, earlier_tests, is_divided, sql, if_missing })
    }
}

/// The constants up to a `)`, with or without commas. In SAS, `7:9` is the whole numbers from 7 to 9.
fn constants(cursor: &mut Cursor<'_>) -> Option<Vec<Constant>> {
    let mut values = Vec::new();
    while !cursor.eat(")") {
        cursor.eat(",");
        let value = Constant::take(cursor)?;
        if cursor.eat(":") {
            values.extend(value.steps_to(&Constant::take(cursor)?, 1)?);
        } else {
            values.push(value);
        }
    }
    Some(values)
}
