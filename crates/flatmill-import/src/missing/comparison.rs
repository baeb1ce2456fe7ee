//! What a condition is made of: constants, comparisons, and the tests that they make.

use std::cmp::Ordering;

use crate::tokens::{Cursor, Token};

#[derive(Clone)]
pub(crate) enum Test {
    /// A test of a variable as it was when the condition was met.
    Value {
        index: usize,
        /// How many of the tests that make it missing had been made.
        earlier_tests: usize,
        is_divided: bool,
        /// What follows the variable, such as `>= 98`.
        sql: String,
        /// Whether the test holds for a missing value.
        if_missing: bool,
    },
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

impl Test {
    pub(crate) const ALWAYS: Test = Test::All(Vec::new());
    pub(crate) const NEVER: Test = Test::Any(Vec::new());

    pub(crate) fn is_always(&self) -> bool {
        matches!(self, Test::All(tests) if tests.is_empty())
    }

    pub(crate) fn negated(self) -> Test {
        match self {
            Test::Not(test) => *test,
            Test::All(mut tests) if tests.len() == 1 => tests.remove(0).negated(),
            test => Test::Not(Box::new(test)),
        }
    }

    /// The test that both hold.
    pub(crate) fn and(self, other: Test) -> Test {
        let parts = |test| if let Test::All(tests) = test { tests } else { vec![test] };
        Test::All(parts(self).into_iter().chain(parts(other)).collect())
    }
}

#[derive(Clone, PartialEq)]
pub(crate) enum Constant {
    /// As SQL writes it.
    Number(String),
    Text(String),
    Missing,
}

impl Constant {
    /// Takes a number, a text or a missing value such as `.` or `.A`.
    pub(crate) fn take(cursor: &mut Cursor<'_>) -> Option<Constant> {
        if let Some(text) = cursor.take(Token::string) {
            let text = text.trim_matches(' ');
            return Some(if text.is_empty() { Constant::Missing } else { Constant::Text(text.into()) });
        }
        if let Some(point) = cursor.take(|token| token.is(".").then_some(token)) {
            cursor.take(|letter| letter.name().filter(|name| name.len() == 1 && point.touches(letter)));
            return Some(Constant::Missing);
        }
        let mut ahead = cursor.clone();
        let is_negative = !ahead.eat("+") && ahead.eat("-");
        let number = ahead.take(|token| number(token.text, is_negative))?;
        *cursor = ahead;
        Some(Constant::Number(number))
    }

    /// The whole numbers from this one to `last`, if there are at most a thousand.
    pub(crate) fn steps_to(&self, last: &Constant, step: usize) -> Option<Vec<Constant>> {
        let (Constant::Number(first), Constant::Number(last)) = (self, last) else { return None };
        let (first, last) = (first.parse::<i64>().ok()?, last.parse::<i64>().ok()?);
        (step > 0 && first.abs_diff(last) / step as u64 <= 1000).then_some(())?;
        let distances = (0..=first.abs_diff(last)).step_by(step).map(i128::from);
        let numbers = distances.map(|distance| i128::from(first) + if last < first { -distance } else { distance });
        Some(numbers.map(|number| Constant::Number(number.to_string())).collect())
    }
}

/// A number without the zeros that pad it.
pub(super) fn number(text: &str, is_negative: bool) -> Option<String> {
    let [whole, fraction] = pattern!(r"^0*([0-9]{0,28})\.?([0-9]*?)0*$").captures(text)?.extract().1;
    let is_number = text.contains(|c: char| c.is_ascii_digit()) && (fraction.is_empty() || text.contains('.'));
    let sign = if is_negative { "-" } else { "" };
    let whole = if whole.is_empty() { "0" } else { whole };
    let point = if fraction.is_empty() { "" } else { "." };
    is_number.then(|| format!("{sign}{whole}{point}{fraction}"))
}

/// Whether a comparison holds for a left side that is below, equal to, or above the right.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Comparison {
    below: bool,
    equal: bool,
    above: bool,
}

impl Comparison {
    pub(crate) const EQUAL: Comparison = Comparison { below: false, equal: true, above: false };
    pub(crate) const AT_LEAST: Comparison = Comparison { below: false, equal: true, above: true };
    pub(crate) const AT_MOST: Comparison = Comparison { below: true, equal: true, above: false };
    const UNEQUAL: Comparison = Comparison { below: true, equal: false, above: true };
    const BELOW: Comparison = Comparison { below: true, equal: false, above: false };
    const ABOVE: Comparison = Comparison { below: false, equal: false, above: true };

    /// Each with its signs in SQL, and its word in SAS.
    const ALL: [(Comparison, &str, &str); 6] = [
        (Comparison::EQUAL, "=", "eq"),
        (Comparison::UNEQUAL, "<>", "ne"),
        (Comparison::BELOW, "<", "lt"),
        (Comparison::AT_MOST, "<=", "le"),
        (Comparison::ABOVE, ">", "gt"),
        (Comparison::AT_LEAST, ">=", "ge"),
    ];

    pub(super) fn take(cursor: &mut Cursor<'_>) -> Option<Comparison> {
        let (comparison, length) = match cursor.rest {
            [first, second, ..] if second.is("=") && first.is("=") => (Comparison::EQUAL, 2),
            [first, second, ..] if second.is("=") && first.is("! ~ ^ ¬") => (Comparison::UNEQUAL, 2),
            [first, second, ..] if second.is("=") && first.is("<") => (Comparison::AT_MOST, 2),
            [first, second, ..] if second.is("=") && first.is(">") => (Comparison::AT_LEAST, 2),
            [first, ..] => (Comparison::ALL.iter().find(|(_, sign, word)| first.is(sign) || first.is(word))?.0, 1),
            [] => return None,
        };
        cursor.rest = &cursor.rest[length..];
        Some(comparison)
    }

    pub(super) fn holds(self, order: Ordering) -> bool {
        match order {
            Ordering::Less => self.below,
            Ordering::Equal => self.equal,
            Ordering::Greater => self.above,
        }
    }

    /// The comparison with its two sides swapped.
    pub(super) fn mirrored(self) -> Comparison {
        Comparison { below: self.above, equal: self.equal, above: self.below }
    }

    pub(super) fn sql(self) -> &'static str {
        Comparison::ALL.iter().find(|(other, ..)| *other == self).map_or("=", |(_, sign, _)| sign)
    }
}
