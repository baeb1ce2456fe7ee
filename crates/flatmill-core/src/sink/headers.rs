//! The values picked from one input.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::value::Value;

/// The header values of one input, in the job's order.
#[derive(Clone, Debug, Default)]
pub struct Headers(pub(crate) Vec<(String, Vec<(String, Value<'static>)>)>);

impl Headers {
    /// Each header's name, field's name and value, spelled as in a CSV output. A null is `None`.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, Option<String>)> {
        self.0.iter().flat_map(|(header, fields)| {
            fields
                .iter()
                .map(|(field, value)| (&**header, &**field, (*value != Value::Null).then(|| value.to_string())))
        })
    }
}

impl Serialize for Headers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Fields<'a>(&'a [(String, Value<'static>)]);
        impl Serialize for Fields<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let raw = |value: &Value<'_>| RawValue::from_string(value.json()).expect("a value's JSON is JSON");
                serializer.collect_map(self.0.iter().map(|(name, value)| (name, raw(value))))
            }
        }
        serializer.collect_map(self.0.iter().map(|(name, fields)| (name, Fields(fields))))
    }
}
