//! A value in `[params]`, whose type matters. JSON has no dates, and a box gives only texts.

use serde::{Deserialize, Serialize};
use toml_edit::Value;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Parameter {
    #[serde(rename = "$type")]
    kind: ParameterType,
    /// A text itself, or else the value as TOML spells it.
    #[serde(rename = "$text")]
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ParameterType {
    Text,
    Number,
    Boolean,
    Date,
    Time,
    DateTime,
}

impl Parameter {
    /// `None` for a list or a table.
    pub(super) fn of(value: &Value) -> Option<Parameter> {
        let kind = match value {
            Value::String(text) => return Some(Parameter { kind: ParameterType::Text, text: text.value().clone() }),
            Value::Integer(_) | Value::Float(_) => ParameterType::Number,
            Value::Boolean(_) => ParameterType::Boolean,
            Value::Datetime(moment) if moment.value().time.is_none() => ParameterType::Date,
            Value::Datetime(moment) if moment.value().date.is_none() => ParameterType::Time,
            Value::Datetime(_) => ParameterType::DateTime,
            Value::Array(_) | Value::InlineTable(_) => return None,
        };
        Some(Parameter { kind, text: value.clone().decorated("", "").to_string() })
    }

    /// The value without quotes. `None` for a text, and for one that is not spelled as its type is.
    pub(super) fn unquoted(&self) -> Option<Value> {
        let mut value: Value = self.text.parse().ok().filter(|_| self.kind != ParameterType::Text)?;
        value.decor_mut().clear();
        (Parameter::of(&value)?.kind == self.kind).then_some(value)
    }
}
