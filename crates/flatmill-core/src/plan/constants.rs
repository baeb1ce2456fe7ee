//! The names in an expression that are the same throughout a run: `params.name` and `current_date`.

use std::sync::atomic::Ordering;

use crate::expr::Name;
use crate::job::{At, Checked, FieldType, Job, Param};
use crate::layout::{MAX_DIGITS, plain_reader};
use crate::problem::show::{Escaped, Quoted, suggestion};
use crate::value::{Type, Value};

pub(super) type Constant = (Type, Value<'static>);

pub(super) fn check_params(job: &Job) -> Checked<()> {
    let checked = job.params.0.iter().try_for_each(|param| value_of(param).map(drop));
    checked.map_err(|why| At::table("params").refusal(why))
}

/// `None` for any other name.
pub(super) fn constant(job: &Job, Name { qualifier, name }: &Name) -> Result<Option<Constant>, String> {
    match qualifier.as_deref() {
        None if name.eq_ignore_ascii_case("current_date") => {
            job.uses_today.store(true, Ordering::Relaxed);
            Ok(Some((Type::Date, Value::Date(job.today))))
        }
        Some("params") => {
            let Some(param) = job.params.0.iter().find(|param| param.name == *name) else {
                let advice = suggestion(name, job.params.0.iter().map(|param| param.name.as_str()));
                return Err(format!("[params] has no `{}`{advice}", Escaped(name)));
            };
            Ok(Some(match value_of(param)? {
                (kind, Value::DateTime(_)) => (kind, Value::Text(param.text.clone().into())),
                other => other,
            }))
        }
        _ => Ok(None),
    }
}

/// A number is an integer or a decimal, as it would be if it stood in the expression.
pub fn value_of(Param { name, kind, text }: &Param) -> Result<Constant, String> {
    let scale = text.split_once('.').map(|(_, decimals)| decimals.len().min(MAX_DIGITS as usize) as u8);
    let (kind, expected) = match (kind, scale) {
        (FieldType::String, _) => (Type::Text, "a text"),
        (FieldType::Boolean, _) => (Type::Boolean, "true or false"),
        (FieldType::Date, _) => (Type::Date, "a date such as 2025-02-03"),
        (FieldType::Time, _) => (Type::Time, "a time such as 09:30:00"),
        (FieldType::DateTime, _) => (Type::DateTime, "a date and time such as 2025-02-03T09:30:00"),
        (_, None) => (Type::Integer, "a number"),
        (_, Some(scale)) => {
            let digits = text.bytes().filter(u8::is_ascii_digit).count().clamp(1, MAX_DIGITS as usize);
            (Type::Decimal { precision: (digits as u8).max(scale), scale }, "a number")
        }
    };
    let value = plain_reader(kind).value(text).map(Value::into_owned);
    let value = value.map_err(|_| format!("the parameter `{}` is {expected}, not {}", Escaped(name), Quoted(text)))?;
    Ok((kind, value))
}
