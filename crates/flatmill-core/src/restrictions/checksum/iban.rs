//! International bank account numbers, by ISO 13616.

use std::sync::LazyLock;

use super::digits::{Flaw, luhn_sum};

/// Each country of the IBAN registry, and what follows its two check digits: so many digits (n), letters (a) or either (c).
const REGISTRY: &str = "\
    AD8n12c AE19n AL8n16c AT16n AZ4a20c BA16n BE12n BG4a6n8c BH4a14c BI23n BR23n1a1c BY4c4n16c CH5n12c CR18n CY8n16c \
    CZ20n DE18n DJ23n DK14n DO4c20n EE16n EG25n ES20n FI14n FK2a12n FO14n FR10n11c2n GB4a14n GE2a16n GI4a15c GL14n \
    GR7n16c GT24c HN4a20n HR17n HU24n IE4a14n IL19n IQ4a15n IS22n IT1a10n12c JO4a4n18c KW4a22c KZ3n13c LB4n20c \
    LC4a24c LI5n12c LT16n LU3n13c LV4a13c LY21n MC10n11c2n MD20c ME18n MK3n10c2n MN16n MR23n MT4a5n18c MU4a19n3a \
    NI4a20n NL4a10n NO11n OM3n16c PK4a16c PL24n PS4a21c PT21n QA4a21c RO4a16c RS18n RU14n15c SA2n18c SC4a20n3a SD14n \
    SE20n SI15n SK20n SM1a10n12c SO19n ST21n SV4a20n TL19n TN20n TR6n16c UA6n19c VA18n VG4a16n XK16n YE4a4n18c";

/// No IBAN is longer. All are tested at this length, which the processor does in a few steps.
const ROOM: usize = 48;
const DIGIT: u8 = 1;
const LETTER: u8 = 2;

/// What a country's IBANs look like.
#[derive(Clone, Copy)]
struct Form {
    length: usize,
    /// The kinds of character that each position takes. Those past the end take digits.
    kinds: [u8; ROOM],
}

/// The form for each pair of letters. That of a pair which is no country has no length.
static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let mut forms = vec![Form { length: 0, kinds: [DIGIT; ROOM] }; 26 * 26];
    for entry in REGISTRY.split(' ') {
        let form = &mut forms[country_index(entry.as_bytes()).expect("each entry starts with its country")];
        for part in ["2a", "2n"].into_iter().chain(entry[2..].split_inclusive(char::is_alphabetic)) {
            let (count, kind) = part.split_at(part.len() - 1);
            let count: usize = count.parse().expect("each part of the registry has a count");
            form.kinds[form.length..][..count].fill(match kind {
                "n" => DIGIT,
                "a" => LETTER,
                _ => DIGIT | LETTER,
            });
            form.length += count;
        }
    }
    forms
});

fn country_index(text: &[u8]) -> Option<usize> {
    let &[first @ b'A'..=b'Z', second @ b'A'..=b'Z', ..] = text else { return None };
    Some(usize::from(first - b'A') * 26 + usize::from(second - b'A'))
}

/// `text` has no separators or small letters.
pub(super) fn validate(text: &[u8]) -> Result<(), Flaw> {
    let form =
        country_index(text).map(|index| &FORMS[index]).filter(|form| form.length == text.len()).ok_or(Flaw::Form)?;
    let mut padded = [b'0'; ROOM];
    padded[..text.len()].copy_from_slice(text);
    let kind_of = |byte: u8| u8::from(byte.is_ascii_digit()) * DIGIT + u8::from(byte.is_ascii_uppercase()) * LETTER;
    if padded.into_iter().zip(form.kinds).fold(false, |is_wrong, (byte, kinds)| is_wrong | (kind_of(byte) & kinds == 0))
    {
        return Err(Flaw::Form);
    }
    let (start, account) = text.split_at(4);
    let is_right = remainder(remainder(0, account), start) == 1 && has_national_check_digits(&start[..2], account);
    if is_right { Ok(()) } else { Err(Flaw::CheckDigit) }
}

/// The remainder by 97 of a number that starts with `before` and goes on with `text`. A letter stands for 10 to 35.
fn remainder(before: u64, text: &[u8]) -> u64 {
    let append = |number: u64, &byte: &u8| match byte {
        ..=b'9' => number * 10 + u64::from(byte - b'0'),
        _ => number * 100 + u64::from(byte - b'A' + 10),
    };
    // Eight characters have at most 16 digits, which fit behind any remainder.
    text.chunks(8).fold(before, |number, chunk| chunk.iter().fold(number, append) % 97)
}

/// Some countries' account numbers have check digits of their own, which a made-up IBAN for a mistyped one would lack.
fn has_national_check_digits(country: &[u8], account: &[u8]) -> bool {
    let digit = |at: usize| u32::from(account[at] - b'0');
    let weighted =
        |start: usize, weights: &[u32]| (start..).zip(weights).map(|(at, weight)| digit(at) * weight).sum::<u32>();
    match country {
        b"BE" => (remainder(0, &account[..10]) + 96) % 97 + 1 == u64::from(digit(10) * 10 + digit(11)),
        b"ES" => {
            const WEIGHTS: [u32; 10] = [1, 2, 4, 8, 5, 10, 9, 7, 3, 6];
            let check = |sum: u32| if sum % 11 < 2 { sum % 11 } else { 11 - sum % 11 };
            check(weighted(0, &WEIGHTS[2..])) == digit(8) && check(weighted(10, &WEIGHTS)) == digit(9)
        }
        b"ME" => remainder(0, account) == 1,
        // These are the former postal accounts.
        b"NO" if account.starts_with(b"0000") => luhn_sum((4..11).map(digit)).is_multiple_of(10),
        b"NO" => weighted(0, &[6, 7, 8, 9, 4, 5, 6, 7, 8, 9]) % 11 == digit(10),
        _ => true,
    }
}
