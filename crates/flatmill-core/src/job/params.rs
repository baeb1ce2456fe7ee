//! `[params]`: values that expressions read, and that a call may override.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de::Error};
use toml::{Table, Value};

use super::field_type::FieldType;
use super::key::{KeyValue, ValueType};
use super::literal::Literal;

#[derive(Clone, Debug, Default)]
pub struct Params(pub Vec<Param>);

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    /// That of the value in the job. A decimal stands for any number.
    pub kind: FieldType,
    pub text: String,
}

fn kind_of(value: &Value) -> FieldType {
    match value {
        Value::Integer(_) | Value::Float(_) => FieldType::Decimal,
        Value::Boolean(_) => FieldType::Boolean,
        Value::Datetime(moment) if moment.time.is_none() => FieldType::Date,
        Value::Datetime(moment) if moment.date.is_none() => FieldType::Time,
        Value::Datetime(_) => FieldType::DateTime,
        _ => FieldType::String,
    }
}

impl<'de> Deserialize<'de> for Params {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let param = |(name, value): (String, Value)| {
            let kind = kind_of(&value);
            let text = match value {
                Value::Datetime(moment) => Ok(moment.to_string()),
                other => Literal::deserialize(other).map(|literal| literal.0),
            };
            let text = text.map_err(|error| D::Error::custom(format!("`{name}`: {}", error.message())))?;
            Ok(Param { name, kind, text })
        };
        Table::deserialize(deserializer)?.into_iter().map(param).collect::<Result<_, _>>().map(Params)
    }
}

impl JsonSchema for Params {
    fn schema_name() -> Cow<'static, str> {
        "Params".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "additionalProperties": { "type": ["string", "number", "boolean"] } })
    }
}

impl KeyValue for Params {
    fn value_type() -> ValueType {
        ValueType::NamedValues
    }

    fn is_set(&self) -> bool {
        !self.0.is_empty()
    }
}
