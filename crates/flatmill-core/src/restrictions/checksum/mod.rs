//! Check digits.

mod digits;
mod iban;

use crate::job::Checksum;
use digits::{Flaw, luhn_sum};

/// The prefixes of an ISIN: the countries of ISO 3166, some former ones, and those of international agencies.
const ISIN_PREFIXES: &str = "\
    AD AE AF AG AI AL AM AN AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW BY \
    BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CS CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES ET EU FI FJ \
    FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR \
    IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML \
    MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR \
    PS PT PW PY QA QS QT RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG \
    TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS XA XB XC XD XF XK XS YE YT ZA \
    ZM ZW ";

/// Whether a number is right and has no separators or small letters, which is how nearly all are written.
#[inline]
pub fn is_plain_and_valid(checksum: Checksum, text: &[u8]) -> bool {
    validate(checksum, text).is_ok()
}

/// The words that follow a text which is no such number. It may be in any letter case, and grouped as is usual for it.
pub(super) fn objection(checksum: Checksum, text: &str) -> Option<String> {
    let (separators, noun, form) = match checksum {
        Checksum::Iban => (" -.", "IBAN", "it does not have the length and form of its country's"),
        Checksum::AbaRouting => ("", "routing number", "that has 9 digits, with any zeros at its start"),
        Checksum::Luhn => ("", "number with a Luhn check digit", "that has only digits"),
        Checksum::Gtin => (" -", "GTIN", "that has 8, 12, 13 or 14 digits"),
        Checksum::Isin => (" ", "ISIN", "that has a country's two letters and 10 more characters"),
    };
    let plain = text.trim_matches(' ').replace(|c| separators.contains(c), "").to_ascii_uppercase();
    let why = match validate(checksum, plain.as_bytes()).err()? {
        Flaw::Form => form,
        Flaw::CheckDigit => "its check digit is wrong, so a character is mistyped",
    };
    Some(format!("is not a valid {noun}: {why}"))
}

#[inline]
fn validate(checksum: Checksum, text: &[u8]) -> Result<(), Flaw> {
    let is_digits = || text.iter().fold(!text.is_empty(), |all, byte| all & byte.is_ascii_digit());
    let digits = || text.iter().map(|byte| u32::from(byte - b'0'));
    let sum = match checksum {
        Checksum::Iban => return iban::validate(text),
        Checksum::AbaRouting if text.len() == 9 && is_digits() => {
            digits().zip([3, 7, 1, 3, 7, 1, 3, 7, 1]).map(|(digit, weight)| digit * weight).sum()
        }
        Checksum::Luhn if is_digits() => luhn_sum(digits()),
        Checksum::Gtin if matches!(text.len(), 8 | 12..=14) && is_digits() => {
            digits().rev().enumerate().map(|(place, digit)| digit * [1, 3][place % 2]).sum()
        }
        Checksum::Isin if has_isin_form(text) => {
            // A letter stands for the two digits of 10 to 35.
            let values = text.iter().filter_map(|&byte| char::from(byte).to_digit(36));
            luhn_sum(values.flat_map(|value| [(value > 9).then_some(value / 10), Some(value % 10)]).flatten())
        }
        _ => return Err(Flaw::Form),
    };
    if sum.is_multiple_of(10) { Ok(()) } else { Err(Flaw::CheckDigit) }
}

fn has_isin_form(text: &[u8]) -> bool {
    let (prefixes, _) = ISIN_PREFIXES.as_bytes().as_chunks::<3>();
    text.len() == 12
        && text.iter().all(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
        && text[11].is_ascii_digit()
        && prefixes.binary_search(&[text[0], text[1], b' ']).is_ok()
}
