//! `round`, `floor` and `ceil`.

use super::arithmetic::finite;
use super::cast::{cast, exact};
use super::decimal::{rounded, times, within};
use super::node::{Node, NodeResult, decimal, map_numbers};
use crate::value::number::TENS;
use crate::value::{Type, Value};

/// Rounds half away from zero. The type of the result depends on `places`, which is therefore a constant.
pub(super) fn round(a: Node, places: Option<Node>) -> NodeResult {
    let places = match places.as_ref().map(Node::value) {
        None => 0,
        Some(Some(Value::Integer(places @ -38..=38))) => places as i32,
        _ => return Err("the second argument of `round` must be a constant integer from -38 to 38".into()),
    };
    let (_, scale) = a.digits();
    Ok(match a.kind {
        Some(Type::Float) => round_float(a, places),
        _ if places >= scale.into() => a,
        Some(Type::Integer) => cast(round_decimal(exact(a)?, places), Type::Integer)?,
        _ => round_decimal(a, places),
    })
}

fn round_float(a: Node, places: i32) -> Node {
    let factor = TENS[places.unsigned_abs() as usize] as f64;
    map_numbers(Type::Float, a, move |x: f64| match x * factor {
        _ if places < 0 => finite((x / factor).round() * factor),
        shifted if shifted.abs() < (1u64 << 53) as f64 => Some(shifted.round() / factor),
        // From 2^53 on, a float has no fraction to round.
        _ => Some(x),
    })
}

/// `places` is less than the decimal's scale.
fn round_decimal(a: Node, places: i32) -> Node {
    let (whole, scale) = a.digits();
    let divisor = TENS.get((i32::from(scale) - places) as usize);
    let factor = TENS[(-places).max(0) as usize];
    map_numbers(decimal(whole + 1, places.max(0) as u8), a, move |digits: i128| match divisor {
        Some(&divisor) => within(times(rounded(digits, divisor)?, factor)?, 38),
        // More than 38 digits are rounded away, which is all that a decimal has.
        None => Some(0),
    })
}

#[derive(PartialEq)]
pub(super) enum Direction {
    Down,
    Up,
}

/// `floor` or `ceil`.
pub(super) fn to_whole(a: Node, direction: Direction) -> Node {
    let up = direction == Direction::Up;
    match a.kind {
        Some(Type::Float) => map_numbers(Type::Float, a, move |x: f64| Some(if up { x.ceil() } else { x.floor() })),
        Some(Type::Decimal { precision, scale }) => {
            let unit = TENS[usize::from(scale)];
            map_numbers(decimal(precision - scale + 1, 0), a, move |digits: i128| {
                Some(digits.div_euclid(unit) + i128::from(up && digits % unit != 0))
            })
        }
        _ => a,
    }
}
