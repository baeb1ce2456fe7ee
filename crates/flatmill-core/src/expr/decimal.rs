//! Exact arithmetic on the digits of decimals. What overflows 128 bits on the way is computed in 256.

use arrow_buffer::i256;

use crate::value::number::TENS;

/// The scale of a quotient.
pub(super) const QUOTIENT_SCALE: u8 = 18;

/// The digits, if there are no more of them than `precision`.
#[inline(always)]
pub(super) fn within(digits: i128, precision: u8) -> Option<i128> {
    (digits.unsigned_abs() < TENS[usize::from(precision)] as u128).then_some(digits)
}

/// The product, if it fits 128 bits.
#[inline(always)]
pub(super) fn times(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

/// `a * a_factor + b * b_factor`.
#[inline(always)]
pub(super) fn sum(a: i128, a_factor: i128, b: i128, b_factor: i128) -> Option<i128> {
    let short = || times(a, a_factor)?.checked_add(times(b, b_factor)?);
    short().or_else(|| wide(a, a_factor).checked_add(wide(b, b_factor))?.to_i128())
}

/// The remainder of `a * a_factor` by `b * b_factor`, with the sign of `a`.
pub(super) fn remainder(a: i128, a_factor: i128, b: i128, b_factor: i128) -> Option<i128> {
    match (times(a, a_factor), times(b, b_factor)) {
        (Some(a), Some(b)) => a.checked_rem(b),
        _ => wide(a, a_factor).checked_rem(wide(b, b_factor))?.to_i128(),
    }
}

/// `a * 10^shift / b`, rounded half away from zero.
#[inline(always)]
pub(super) fn quotient(a: i128, b: i128, shift: i32) -> Option<i128> {
    let up = shift.max(0) as usize;
    let down = (-shift).max(0) as usize;
    match (TENS.get(up).and_then(|&factor| times(a, factor)), times(b, TENS[down])) {
        (Some(a), Some(b)) => rounded(a, b),
        _ => wide_quotient(a, up, wide(b, TENS[down])),
    }
}

/// `a * 10^up / b`. If the dividend overflows even 256 bits, the quotient would have more than 38 digits, since no
/// divisor has more than 38. So `None` is right then too.
#[cold]
fn wide_quotient(a: i128, up: usize, b: i256) -> Option<i128> {
    let a = wide(a, TENS[up / 2]).checked_mul(i256::from_i128(TENS[up - up / 2]))?;
    let (whole, rest) = a.checked_div_rem(b)?;
    let rest = rest.wrapping_abs();
    let size = b.wrapping_abs();
    let away = if rest >= size - rest { a.signum() * b.signum() } else { i256::ZERO };
    whole.checked_add(away)?.to_i128()
}

/// `a / b`, rounded half away from zero.
#[inline(always)]
pub(super) fn rounded(a: i128, b: i128) -> Option<i128> {
    let size = a.unsigned_abs();
    let divisor = b.unsigned_abs();
    let whole = i128::try_from((size + divisor / 2).checked_div(divisor)?).ok()?;
    Some(if (a < 0) == (b < 0) { whole } else { -whole })
}

#[cold]
fn wide(a: i128, b: i128) -> i256 {
    i256::from_i128(a).wrapping_mul(i256::from_i128(b))
}

/// The nearest float.
pub(super) fn to_float(digits: i128, scale: u8) -> Option<f64> {
    // Both sides are exact floats, so that only the division rounds.
    if digits.unsigned_abs() < 1 << 53 && scale <= 18 {
        return Some(digits as i64 as f64 / TENS[usize::from(scale)] as i64 as f64);
    }
    format!("{digits}e-{scale}").parse().ok()
}
