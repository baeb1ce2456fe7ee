//! Numbers that are stored as bytes, and not as text. Where such a number must be shown or matched as text, its
//! bytes are written in hex.

use super::number::TENS;
use super::types::{Type, Value};
use crate::problem::Invalid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoredForm {
    Packed,
    Binary,
    Unsigned,
    Ieee,
    Ibm,
}

/// `width` is up to 20 bytes if packed, up to 16 if binary, and 4 or 8 for a float.
#[derive(Clone, Copy, Debug)]
pub struct StoredNumber {
    pub form: StoredForm,
    pub width: u32,
}

impl StoredNumber {
    /// The most digits that it can hold, unless it is a float.
    pub fn digits(self) -> Option<u32> {
        let largest = || u128::MAX >> (128 - 8 * self.width);
        match self.form {
            StoredForm::Packed => Some(2 * self.width - 1),
            StoredForm::Binary => Some((largest() / 2 + 1).ilog10() + 1),
            StoredForm::Unsigned => Some(largest().ilog10() + 1),
            StoredForm::Ieee | StoredForm::Ibm => None,
        }
    }

    /// The bytes that `hex` spells, if they are as many as the number is wide.
    pub fn bytes(self, hex: &str) -> Option<Vec<u8>> {
        unhex(hex).filter(|bytes| bytes.len() == self.width as usize)
    }

    pub fn read(self, bytes: &[u8], kind: Type) -> Result<Value<'static>, Invalid> {
        let word = bytes.iter().fold(0, |word, &byte| word << 8 | u128::from(byte));
        let unused_bits = || 128 - 8 * self.width;
        let number = match self.form {
            StoredForm::Packed => unpack(bytes)?,
            StoredForm::Binary => (word << unused_bits()) as i128 >> unused_bits(),
            StoredForm::Unsigned => i128::try_from(word).map_err(|_| Invalid::Overflow)?,
            StoredForm::Ieee | StoredForm::Ibm => {
                return self.float(word as u64).map(Value::Float).ok_or(Invalid::NotFinite);
            }
        };
        match kind {
            Type::Decimal { precision, scale } if number.unsigned_abs() < TENS[usize::from(precision)] as u128 => {
                Ok(Value::Decimal(number, scale))
            }
            _ => i64::try_from(number).map(Value::Integer).map_err(|_| Invalid::Overflow),
        }
    }

    /// Reads a float. One of four bytes becomes the shortest decimal number that is stored as those same bytes, so that
    /// 0.1 does not come out as 0.10000000149.
    #[inline(always)]
    pub fn float(self, word: u64) -> Option<f64> {
        let value = match (self.form, self.width) {
            (StoredForm::Ieee, 8) => f64::from_bits(word),
            (StoredForm::Ieee, _) => format!("{:e}", f32::from_bits(word as u32)).parse().ok()?,
            (_, 8) => from_ibm(word, 56),
            _ => {
                let exact = from_ibm(word, 24);
                let mut nearer = (0..9).filter_map(|decimals| format!("{exact:.decimals$e}").parse().ok());
                nearer.find(|&near| to_ibm(near, 24).is_some_and(|word| from_ibm(word, 24) == exact)).unwrap_or(exact)
            }
        };
        value.is_finite().then_some(value)
    }

    /// The bytes that read as this value, if there are any.
    pub fn write(self, value: &Value<'_>, kind: Type) -> Option<Vec<u8>> {
        let width = self.width as usize;
        let last = |word: u128| word.to_be_bytes()[16 - width..].to_vec();
        let bytes = match (self.form, value) {
            (StoredForm::Ieee, &Value::Float(x)) if width == 4 => last((x as f32).to_bits().into()),
            (StoredForm::Ieee, &Value::Float(x)) => last(x.to_bits().into()),
            (StoredForm::Ibm, &Value::Float(x)) => last(to_ibm(x, 8 * self.width - 8)?.into()),
            (StoredForm::Packed, _) => {
                let number = value.digits()?.0;
                let digits = 2 * width - 1;
                self.bytes(&format!("{:0digits$}{}", number.unsigned_abs(), if number < 0 { 'D' } else { 'C' }))?
            }
            _ => last(value.digits()?.0 as u128),
        };
        (self.read(&bytes, kind).ok()? == *value).then_some(bytes)
    }

    /// What a message says that the bytes should have been.
    pub fn expected(self) -> &'static str {
        match self.form {
            StoredForm::Packed => "a packed number",
            StoredForm::Binary | StoredForm::Unsigned => "a binary number of the field's type",
            StoredForm::Ieee => "an IEEE 754 number",
            StoredForm::Ibm => "an IBM float",
        }
    }
}

/// The bytes that a text gives in hex, in either letter case.
pub fn unhex(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    let (pairs, []) = text.as_bytes().as_chunks::<2>() else { return None };
    pairs.iter().map(|&[high, low]| Some(digit(high)? << 4 | digit(low)?)).collect()
}

fn unpack(bytes: &[u8]) -> Result<i128, Invalid> {
    let mut digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xF]);
    let sign = digits.next_back().filter(|&sign| sign > 9 && digits.clone().all(|digit| digit <= 9));
    let negative = matches!(sign.ok_or(Invalid::Packing)?, 0xB | 0xD);
    let size = digits.try_fold(0i128, |size, digit| size.checked_mul(10)?.checked_add(digit.into()));
    size.map(|size| if negative { -size } else { size }).ok_or(Invalid::Overflow)
}

/// Reads an IBM float: a sign bit, seven bits for the power of 16 plus 64, and a fraction of `bits` bits.
#[inline(always)]
fn from_ibm(word: u64, bits: u32) -> f64 {
    let power = 4 * ((word >> bits & 0x7F) as i32 - 64) - bits as i32;
    let size = (word & ((1 << bits) - 1)) as f64 * two_to(power);
    if word >> (bits + 7) == 1 { -size } else { size }
}

/// The nearest IBM float with a fraction of `bits` bits, if the number is in its range.
fn to_ibm(number: f64, bits: u32) -> Option<u64> {
    let sign = u64::from(number.is_sign_negative()) << (bits + 7);
    if number == 0.0 {
        return Some(sign);
    }
    let power = ((number.abs().to_bits() >> 52) as i32 - 1023).div_euclid(4) + 1;
    let power = Some(power).filter(|power| (-64..64).contains(power))?;
    let fraction = (number.abs() * two_to(bits as i32 - 4 * power)).round() as u64;
    let (power, fraction) = if fraction >> bits == 0 { (power, fraction) } else { (power + 1, fraction >> 4) };
    (power < 64).then(|| sign | ((power + 64) as u64) << bits | fraction)
}

#[inline(always)]
fn two_to(power: i32) -> f64 {
    f64::from_bits(((1023 + power) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(form: StoredForm, hex: &str, kind: Type) -> Result<String, Invalid> {
        let stored = StoredNumber { form, width: hex.len() as u32 / 2 };
        stored.read(&stored.bytes(hex).unwrap(), kind).map(|value| value.to_string())
    }

    #[test]
    fn a_decimal_holds_38_digits_and_no_more() {
        let widest = Type::Decimal { precision: 38, scale: 0 };
        let nines = "9".repeat(38);
        assert_eq!(read(StoredForm::Packed, &format!("0{nines}B"), widest), Ok(format!("-{nines}")));
        assert_eq!(read(StoredForm::Packed, &format!("1{nines}C"), widest), Err(Invalid::Overflow));
        assert_eq!(read(StoredForm::Packed, &format!("9{nines}C"), widest), Err(Invalid::Overflow));
        assert_eq!(read(StoredForm::Binary, &format!("80{}", "00".repeat(15)), widest), Err(Invalid::Overflow));
        assert_eq!(read(StoredForm::Unsigned, &"FF".repeat(16), widest), Err(Invalid::Overflow));
        assert_eq!(read(StoredForm::Unsigned, &"FF".repeat(8), Type::Integer), Err(Invalid::Overflow));
    }

    #[test]
    fn floats_have_their_own_shortest_digits() {
        for (form, hex, spelled) in [
            (StoredForm::Ieee, "3DCCCCCD", "0.1"),
            (StoredForm::Ieee, "BFB999999999999A", "-0.1"),
            (StoredForm::Ibm, "C276A000", "-118.625"),
            (StoredForm::Ibm, "4019999A", "0.1"),
            (StoredForm::Ibm, "40199999", "0.09999996"),
            (StoredForm::Ibm, "42010000", "1.0"),
            (StoredForm::Ibm, "401999999999999A", "0.1"),
            (StoredForm::Ibm, "00000000", "0.0"),
        ] {
            assert_eq!(read(form, hex, Type::Float).as_deref(), Ok(spelled), "{hex}");
        }
        for hex in ["7F800000", "FFC00000", "7FF0000000000000", "7FF8000000000001"] {
            assert_eq!(read(StoredForm::Ieee, hex, Type::Float), Err(Invalid::NotFinite));
        }
    }
}
