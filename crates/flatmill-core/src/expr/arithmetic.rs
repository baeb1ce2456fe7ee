//! `+`, `-`, `*`, `/`, `%` and signs: the type of each result, and its loop.

use super::cast::{cast, exact};
use super::columns::{Native, Numbers};
use super::decimal::{QUOTIENT_SCALE, quotient, remainder, sum, times, within};
use super::node::{Node, Typed, decimal};
use super::{Failure, calendar};
use crate::value::Type;
use crate::value::number::TENS;

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}
use Operator::*;

pub fn binary(operator: Operator, a: Node, b: Node) -> Typed {
    match (operator, a.kind, b.kind) {
        (Subtract, Some(Type::Date), Some(Type::Date | Type::Text)) => return calendar::days_between(a, b),
        (Subtract, Some(Type::Date), _) => return calendar::add_days(a, b, -1),
        (Add, Some(Type::Date), _) => return calendar::add_days(a, b, 1),
        (Add, _, Some(Type::Date)) => return calendar::add_days(b, a, 1),
        _ => {}
    }
    let what = format!("each side of `{}`", ["+", "-", "*", "/", "%"][operator as usize]);
    let (a, b) = (a.number(&what)?, b.number(&what)?);
    let kind = Type::Integer;
    match (a.kind, b.kind, operator) {
        (Some(Type::Float), ..) | (_, Some(Type::Float), _) => floats(operator, a, b),
        (Some(Type::Integer), Some(Type::Integer), Add) => Ok(zip(kind, operator, [a, b], i64::checked_add)),
        (Some(Type::Integer), Some(Type::Integer), Subtract) => Ok(zip(kind, operator, [a, b], i64::checked_sub)),
        (Some(Type::Integer), Some(Type::Integer), Multiply) => Ok(zip(kind, operator, [a, b], i64::checked_mul)),
        (Some(Type::Integer), Some(Type::Integer), Remainder) => {
            Ok(zip(kind, operator, [a, b], |a: i64, b| (b != 0).then(|| a.wrapping_rem(b))))
        }
        _ => decimals(operator, exact(a)?, exact(b)?),
    }
}

fn floats(operator: Operator, a: Node, b: Node) -> Typed {
    let (kind, sides) = (Type::Float, [cast(a, Type::Float)?, cast(b, Type::Float)?]);
    Ok(match operator {
        Add => zip(kind, operator, sides, |a, b| finite(a + b)),
        Subtract => zip(kind, operator, sides, |a, b| finite(a - b)),
        Multiply => zip(kind, operator, sides, |a, b| finite(a * b)),
        Divide => zip(kind, operator, sides, |a, b| finite(a / b)),
        Remainder => zip(kind, operator, sides, |a, b| finite(a % b)),
    })
}

#[inline(always)]
pub fn finite(x: f64) -> Option<f64> {
    x.is_finite().then_some(x)
}

fn decimals(operator: Operator, a: Node, b: Node) -> Typed {
    let ((a_whole, a_scale), (b_whole, b_scale)) = (a.digits(), b.digits());
    let (whole, scale) = (a_whole.max(b_whole), a_scale.max(b_scale));
    let (a_factor, b_factor) = (TENS[usize::from(scale - a_scale)], TENS[usize::from(scale - b_scale)]);
    let sides = [a, b];
    Ok(match operator {
        Add | Subtract => {
            let b_factor = if operator == Add { b_factor } else { -b_factor };
            zip(decimal(whole + 1, scale), operator, sides, move |a, b| within(sum(a, a_factor, b, b_factor)?, 38))
        }
        Multiply if a_scale + b_scale > 38 => {
            let scale = a_scale + b_scale;
            return Err(format!(
                "the product would have {scale} decimals, and 38 is the most; use round() on a factor"
            ));
        }
        Multiply => {
            zip(decimal(a_whole + b_whole, a_scale + b_scale), operator, sides, |a, b| within(times(a, b)?, 38))
        }
        Divide => {
            let shift = i32::from(QUOTIENT_SCALE + b_scale) - i32::from(a_scale);
            zip(decimal(38, QUOTIENT_SCALE), operator, sides, move |a, b| within(quotient(a, b, shift)?, 38))
        }
        Remainder => zip(decimal(whole, scale), operator, sides, move |a, b| remainder(a, a_factor, b, b_factor)),
    })
}

fn zip<T: Native>(
    kind: Type,
    operator: Operator,
    sides: [Node; 2],
    value: impl Fn(T, T) -> Option<T> + Send + Sync + 'static,
) -> Node {
    Node::apply(kind, sides, move |machine, sides| {
        let (a, b) = (Numbers::<T>::of(&sides[0]), Numbers::<T>::of(&sides[1]));
        let why = |row| match operator {
            Divide | Remainder if b.at(row) == T::default() => Failure::DivisionByZero,
            _ => Failure::OutOfRange,
        };
        machine.map(kind, sides, |row| value(a.at(row), b.at(row)), why)
    })
}

/// `value` of each value of one node. A row without one is out of range.
pub fn each<A: Native, T: Native>(kind: Type, a: Node, value: impl Fn(A) -> Option<T> + Send + Sync + 'static) -> Node {
    Node::apply(kind, [a], move |machine, a| {
        let numbers = Numbers::of(&a[0]);
        machine.map(kind, a, |row| value(numbers.at(row)), |_| Failure::OutOfRange)
    })
}

pub fn negate(a: Node) -> Typed {
    let a = a.number("the value after `-`")?;
    Ok(match a.kind {
        Some(kind @ Type::Decimal { .. }) => each(kind, a, i128::checked_neg),
        Some(Type::Float) => each(Type::Float, a, |x: f64| Some(-x)),
        _ => each(Type::Integer, a, i64::checked_neg),
    })
}

pub fn abs(a: Node) -> Node {
    match a.kind {
        Some(kind @ Type::Decimal { .. }) => each(kind, a, i128::checked_abs),
        Some(Type::Float) => each(Type::Float, a, |x: f64| Some(x.abs())),
        _ => each(Type::Integer, a, i64::checked_abs),
    }
}
