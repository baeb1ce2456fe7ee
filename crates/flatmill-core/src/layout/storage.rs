//! Checks a field's `storage`.

use super::conventions::Conventions;
use super::spelling::{MAX_DIGITS, plain_reader, reader};
use crate::job::{At, Checked, Field, Stage, Storage, Unit};
use crate::problem::show::{Quoted, hex};
use crate::value::overpunch::Overpunch;
use crate::value::stored::{StoredForm, StoredNumber};
use crate::value::{CellReader, Syntax, Trim, Type};

/// The reader of a field's cell, which has `width` positions if that is known.
pub(super) fn cell_reader(
    field: &Field,
    conventions: &Conventions<'_>,
    width: Option<u32>,
    at: &At,
) -> Checked<CellReader> {
    let text = reader(field, conventions.defaults, width, at)?;
    if field.storage() != Storage::Text {
        conventions.key_check.table(field, Stage::Storage, at)?;
    }
    let form = match field.storage() {
        Storage::Text => return Ok(text),
        Storage::Overpunch | Storage::OverpunchLeading => return Ok(overpunch_reader(text, field, conventions, width)),
        Storage::Packed => StoredForm::Packed,
        Storage::Binary => StoredForm::Binary,
        Storage::UnsignedBinary => StoredForm::Unsigned,
        Storage::Ieee => StoredForm::Ieee,
        Storage::IbmFloat => StoredForm::Ibm,
    };
    check_bytes_are_kept(conventions, at)?;
    let stored = StoredNumber { form, width: checked_width(form, width, at)? };
    Ok(CellReader {
        kind: holding(text.kind, stored.digits()),
        trim: Trim { keep_spaces: true, ..Trim::default() },
        nulls: stored_nulls(field, stored, at)?,
        syntax: Syntax::Stored(stored),
    })
}

/// `text` is the reader that the field would have without its `storage`.
fn overpunch_reader(
    mut text: CellReader,
    field: &Field,
    conventions: &Conventions<'_>,
    width: Option<u32>,
) -> CellReader {
    let is_leading = field.storage() == Storage::OverpunchLeading;
    let overpunch = Overpunch::new(is_leading, conventions.encoding);
    for side in [&mut text.trim.start, &mut text.trim.end] {
        side.retain(|&c| overpunch.punch(c).is_none());
    }
    CellReader { kind: holding(text.kind, width), syntax: Syntax::Overpunch(overpunch), ..text }
}

/// The field's `null`s, in hex.
fn stored_nulls(field: &Field, stored: StoredNumber, at: &At) -> Checked<Vec<String>> {
    let nulls = field.null.iter().flat_map(|list| list.iter()).enumerate().map(|(index, null)| {
        stored.bytes(null).map(|bytes| hex(&bytes)).ok_or_else(|| {
            let example = "40".repeat(stored.width as usize);
            let null = Quoted(null);
            let why = format!("the `null` of a stored number is all its bytes in hex, like \"{example}\", not {null}");
            at.key("null").item(index).refusal(why)
        })
    });
    nulls.collect()
}

/// A decimal's type with room for just so many digits.
fn holding(kind: Type, digits: Option<u32>) -> Type {
    let Type::Decimal { scale, .. } = kind else { return kind };
    Type::Decimal { precision: digits.unwrap_or(MAX_DIGITS).clamp(scale.into(), MAX_DIGITS) as u8, scale }
}

fn checked_width(form: StoredForm, width: Option<u32>, at: &At) -> Checked<u32> {
    let allowed = match (form, width) {
        (StoredForm::Packed, Some(width @ ..=20))
        | (StoredForm::Binary | StoredForm::Unsigned, Some(width @ ..=16))
        | (StoredForm::Ieee | StoredForm::Ibm, Some(width @ (4 | 8))) => return Ok(width),
        (StoredForm::Packed, _) => "1 to 20",
        (StoredForm::Binary | StoredForm::Unsigned, _) => "1 to 16",
        (StoredForm::Ieee | StoredForm::Ibm, _) => "4 or 8",
    };
    let found = width.map_or("\"rest\"".into(), |width| width.to_string());
    at.key("width").refuse(format!("with this `storage`, the `width` is {allowed} bytes, not {found}"))
}

/// Refuses an input in which a stored number's bytes would be miscounted or changed.
fn check_bytes_are_kept(conventions: &Conventions<'_>, at: &At) -> Checked<()> {
    let why = if conventions.unit != Unit::Bytes && !conventions.encoding.is_single_byte() {
        "needs `unit = \"bytes\"` in [input], or an `encoding` of one byte to a character"
    } else if conventions.is_preprocessed {
        "excludes [preprocess] rules, which would change its bytes; `header_bytes` and `footer_bytes` may do"
    } else {
        return Ok(());
    };
    at.key("storage").refuse(format!("a number with this `storage` {why}"))
}

/// The hex of a number in the output's spelling, if the stored field can hold it. An empty text gives its first `null`.
pub fn stored_hex(text: &str, reader: &CellReader) -> Option<String> {
    if text.is_empty() {
        return Some(reader.nulls.first().cloned().unwrap_or_default());
    }
    let value = plain_reader(reader.kind).value(text).ok()?;
    reader.stored()?.write(&value, reader.kind).map(|bytes| hex(&bytes))
}

/// The hex of a stored number's default. A job gives it in hex, or as a number in the output's spelling.
pub fn stored_default(text: &str, stored: StoredNumber, reader: &CellReader, at: &At) -> Checked<String> {
    let as_hex = stored.bytes(text).map(|bytes| hex(&bytes));
    let as_hex = as_hex.filter(|hex| reader.nulls.contains(hex) || reader.value(hex).is_ok());
    match (as_hex, stored_hex(text, reader)) {
        (Some(one), Some(other)) if one != other && !reader.nulls.contains(&one) => at.refuse(format!(
            "the default {} may be hex or a number; write the number with a sign, like \"+{text}\"",
            Quoted(text)
        )),
        (Some(hex), _) | (None, Some(hex)) => Ok(hex),
        (None, None) => {
            at.refuse(format!("the default {} is no number that the field can hold, nor one in hex", Quoted(text)))
        }
    }
}
