//! A value that may be written with or without quotes.

use std::borrow::Cow;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Deserialize, Deserializer, Error};
use toml::Value;

/// A text, or a TOML number, boolean or date in its plain spelling.
#[derive(Clone, Debug)]
pub struct Literal(pub String);

impl Deref for Literal {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Literal(match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            Value::Integer(n) => n.to_string(),
            // Past 15 digits, a float may no longer be the number that was typed.
            Value::Float(x) if x.to_string().replace(['-', '.'], "").trim_matches('0').len() > 15 => {
                return Err(D::Error::custom("put a number of more than 15 digits in quotes, to keep it exact"));
            }
            Value::Float(x) => x.to_string(),
            Value::Boolean(b) => b.to_string(),
            Value::Datetime(date) => date.to_string(),
            Value::Array(_) | Value::Table(_) => return Err(D::Error::custom("expected one text or number")),
        }))
    }
}

impl JsonSchema for Literal {
    fn schema_name() -> Cow<'static, str> {
        "Literal".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean"] })
    }
}
