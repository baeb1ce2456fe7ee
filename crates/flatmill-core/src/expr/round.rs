//! `round`, `floor` and `ceil`.

use super::arithmetic::{each, finite};
use super::cast::{cast, exact};
use super::decimal::{rounded, times, within};
use super::node::{Node, Typed, decimal};
use crate::value::number::TENS;
use crate::value::{Type, Value};

/// Rounds half away from zero. The type of the result depends on `places`, which is therefore a constant.
pub fn round(a: Node, places: Option<Node>) -> Typed {
    let places = match places.as_ref().map(Node::value) {
        None => 0,
        Some(Some(Value::Integer(places @ -38..=38))) => places as i32,
        _ => return Err("the second argument of `round` must be a constant integer from -38 to 38".into()),
    };
    let (whole, scale) = a.digits();
    Ok(match a.kind {
        Some(Type::Float) => {
            let factor = TENS[places.unsigned_abs() as usize] as f64;
            each(Type::Float, a, move |x: f64| match x * factor {
                _ if places < 0 => finite((x / factor).round() * factor),
                shifted if shifted.abs() < (1u64 << 53) as f64 => Some(shifted.round() / factor),
                _ => Some(x),
            })
        }
        _ if places >= scale.into() => a,
        Some(Type::Integer) => cast(round(exact(a)?, Some(Node::integer(places.into())))?, Type::Integer)?,
        _ => {
            let (divisor, factor) = (TENS.get((i32::from(scale) - places) as usize), TENS[(-places).max(0) as usize]);
            each(decimal(whole + 1, places.max(0) as u8), a, move |digits: i128| match divisor {
                Some(&divisor) => within(times(rounded(digits, divisor)?, factor)?, 38),
                None => Some(0),
            })
        }
    })
}

/// `ceil` if `up`, else `floor`.
pub fn whole(a: Node, up: bool) -> Node {
    match a.kind {
        Some(Type::Float) => each(Type::Float, a, move |x: f64| Some(if up { x.ceil() } else { x.floor() })),
        Some(Type::Decimal { precision, scale }) => {
            let unit = TENS[usize::from(scale)];
            each(decimal(precision - scale + 1, 0), a, move |digits: i128| {
                Some(digits.div_euclid(unit) + i128::from(up && digits % unit != 0))
            })
        }
        _ => a,
    }
}
