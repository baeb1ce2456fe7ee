//! `+`, `-`, `*`, `/`, `%` and signs: the type of each result, and its loop.

use super::calendar;
use super::cast::{cast, exact};
use super::columns::{Native, NumberColumn};
use super::decimal::{QUOTIENT_SCALE, quotient, remainder, sum, times, within};
use super::failure::ExprFailure;
use super::node::{Node, NodeResult, decimal, map_numbers};
use crate::value::Type;
use crate::value::number::TENS;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}
use Operator::*;

impl Operator {
    fn sign(self) -> char {
        match self {
            Add => '+',
            Subtract => '-',
            Multiply => '*',
            Divide => '/',
            Remainder => '%',
        }
    }
}

pub(super) fn binary(operator: Operator, a: Node, b: Node) -> NodeResult {
    match (operator, a.kind, b.kind) {
        (Subtract, Some(Type::Date), Some(Type::Date | Type::Text)) => return calendar::days_between(a, b),
        (Subtract, Some(Type::Date), _) => return calendar::add_days(a, b, -1),
        (Add, Some(Type::Date), _) => return calendar::add_days(a, b, 1),
        (Add, _, Some(Type::Date)) => return calendar::add_days(b, a, 1),
        _ => {}
    }
    let what = format!("each side of `{}`", operator.sign());
    let a = a.number(&what)?;
    let b = b.number(&what)?;
    match (a.kind, b.kind) {
        (Some(Type::Float), _) | (_, Some(Type::Float)) => floats(operator, a, b),
        (Some(Type::Integer), Some(Type::Integer)) => integers(operator, a, b),
        _ => decimals(operator, exact(a)?, exact(b)?),
    }
}

fn integers(operator: Operator, a: Node, b: Node) -> NodeResult {
    let kind = Type::Integer;
    Ok(match operator {
        Add => combine(kind, operator, [a, b], i64::checked_add),
        Subtract => combine(kind, operator, [a, b], i64::checked_sub),
        Multiply => combine(kind, operator, [a, b], i64::checked_mul),
        Divide => decimals(operator, exact(a)?, exact(b)?)?,
        Remainder => combine(kind, operator, [a, b], |a: i64, b| (b != 0).then(|| a.wrapping_rem(b))),
    })
}

fn floats(operator: Operator, a: Node, b: Node) -> NodeResult {
    let kind = Type::Float;
    let sides = [cast(a, Type::Float)?, cast(b, Type::Float)?];
    Ok(match operator {
        Add => combine(kind, operator, sides, |a, b| finite(a + b)),
        Subtract => combine(kind, operator, sides, |a, b| finite(a - b)),
        Multiply => combine(kind, operator, sides, |a, b| finite(a * b)),
        Divide => combine(kind, operator, sides, |a, b| finite(a / b)),
        Remainder => combine(kind, operator, sides, |a, b| finite(a % b)),
    })
}

#[inline(always)]
pub(super) fn finite(x: f64) -> Option<f64> {
    x.is_finite().then_some(x)
}

fn decimals(operator: Operator, a: Node, b: Node) -> NodeResult {
    let (a_whole, a_scale) = a.digits();
    let (b_whole, b_scale) = b.digits();
    let whole = a_whole.max(b_whole);
    let scale = a_scale.max(b_scale);
    let a_factor = TENS[usize::from(scale - a_scale)];
    let b_factor = TENS[usize::from(scale - b_scale)];
    let sides = [a, b];
    Ok(match operator {
        Add | Subtract => {
            let b_factor = if operator == Add { b_factor } else { -b_factor };
            combine(decimal(whole + 1, scale), operator, sides, move |a, b| within(sum(a, a_factor, b, b_factor)?, 38))
        }
        Multiply if a_scale + b_scale > 38 => {
            let scale = a_scale + b_scale;
            return Err(format!(
                "the product would have {scale} decimals, and 38 is the most; use round() on a factor"
            ));
        }
        Multiply => {
            combine(decimal(a_whole + b_whole, a_scale + b_scale), operator, sides, |a, b| within(times(a, b)?, 38))
        }
        Divide => {
            let shift = i32::from(QUOTIENT_SCALE + b_scale) - i32::from(a_scale);
            combine(decimal(38, QUOTIENT_SCALE), operator, sides, move |a, b| within(quotient(a, b, shift)?, 38))
        }
        Remainder => combine(decimal(whole, scale), operator, sides, move |a, b| remainder(a, a_factor, b, b_factor)),
    })
}

/// Applies `value` to the two sides of each row. A row for which it returns `None` fails.
fn combine<T: Native>(
    kind: Type,
    operator: Operator,
    sides: [Node; 2],
    value: impl Fn(T, T) -> Option<T> + Send + Sync + 'static,
) -> Node {
    Node::apply(kind, sides, move |machine, sides| {
        let a = NumberColumn::<T>::of(&sides[0]);
        let b = NumberColumn::<T>::of(&sides[1]);
        let why = |row| match operator {
            Divide | Remainder if b.at(row) == T::default() => ExprFailure::DivisionByZero,
            _ => ExprFailure::OutOfRange,
        };
        machine.map(kind, sides, |row| value(a.at(row), b.at(row)), why)
    })
}

pub(super) fn negate(a: Node) -> NodeResult {
    let a = a.number("the value after `-`")?;
    Ok(match a.kind {
        Some(kind @ Type::Decimal { .. }) => map_numbers(kind, a, i128::checked_neg),
        Some(Type::Float) => map_numbers(Type::Float, a, |x: f64| Some(-x)),
        _ => map_numbers(Type::Integer, a, i64::checked_neg),
    })
}

pub(super) fn abs(a: Node) -> Node {
    match a.kind {
        Some(kind @ Type::Decimal { .. }) => map_numbers(kind, a, i128::checked_abs),
        Some(Type::Float) => map_numbers(Type::Float, a, |x: f64| Some(x.abs())),
        _ => map_numbers(Type::Integer, a, i64::checked_abs),
    }
}
