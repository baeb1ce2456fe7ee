//! A job as the twin sees it, and as TOML for the engine.

use flatmill_core::job::Action;
use flatmill_core::problem::Kind;
use serde_json::json;

use super::charset::Charset;

pub(super) const KINDS: [Kind; 6] =
    [Kind::ShortLine, Kind::ExtraData, Kind::LongLine, Kind::UnparsableField, Kind::InvalidDate, Kind::ProcessingError];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Type {
    Text,
    Integer,
    Decimal { scale: usize, implied: bool, round: bool },
    Float,
    Boolean,
    Date(&'static str),
    Time(&'static str),
    DateTime(&'static str),
}

impl Type {
    pub(super) fn is_number(self) -> bool {
        matches!(self, Type::Integer | Type::Decimal { .. } | Type::Float)
    }

    pub(super) fn format(self) -> Option<&'static str> {
        match self {
            Type::Date(format) | Type::Time(format) | Type::DateTime(format) => Some(format),
            _ => None,
        }
    }
}

pub(super) struct Field {
    pub name: String,
    pub kind: Type,
    pub offset: usize,
    pub width: usize,
    pub ignore: bool,
    pub left_aligned: bool,
    pub keep_spaces: bool,
    pub trim: &'static str,
    pub trim_start: &'static str,
    pub trim_end: &'static str,
    pub null: Vec<String>,
    pub point: char,
    pub thousands: Option<char>,
}

pub(super) struct Job {
    pub charset: Charset,
    pub by_bytes: bool,
    pub separator: Option<&'static str>,
    pub record_length: Option<usize>,
    pub header_lines: usize,
    pub footer_lines: usize,
    pub keep_blank: bool,
    pub max_line_length: usize,
    pub length: Option<usize>,
    pub fields: Vec<Field>,
    /// One for each of [`KINDS`].
    pub errors: [ErrorKeys; KINDS.len()],
}

/// What a job states for one kind of problem.
#[derive(Clone, Copy)]
pub(super) struct ErrorKeys {
    pub action: Option<Action>,
    pub reject: Option<bool>,
}

impl Job {
    pub(super) fn layout_end(&self) -> usize {
        self.length.or(self.fields.iter().map(|field| field.offset + field.width).max()).unwrap()
    }

    pub(super) fn action(&self, kind: Kind) -> Action {
        self.errors[kind as usize].action.unwrap_or(if kind == Kind::LongLine { Action::Stop } else { Action::Discard })
    }

    pub(super) fn rejects(&self, kind: Kind) -> bool {
        self.errors[kind as usize].reject.unwrap_or(matches!(self.action(kind), Action::Discard | Action::Stop))
    }

    pub(super) fn toml(&self) -> String {
        let input = keys(json!({
            "encoding": self.charset.name(),
            "unit": self.by_bytes.then_some("bytes"),
            "line_separator": self.separator,
            "record_length": self.record_length,
            "header_lines": self.header_lines,
            "footer_lines": self.footer_lines,
            "blank_lines": self.keep_blank.then_some("keep"),
            "max_line_length": self.max_line_length,
        }));
        let mut toml = format!("input = {{ {input} }}\n");
        for (kind, ErrorKeys { action, reject }) in KINDS.iter().zip(self.errors) {
            let action = action.map(|action| ["read_possible", "null", "discard", "stop"][action as usize]);
            toml += &format!("errors.{kind} = {{ {} }}\n", keys(json!({ "action": action, "reject": reject })));
        }
        let fields: String = self.fields.iter().map(|field| format!("  {{ {} }},\n", field.toml())).collect();
        toml + &format!("[[record]]\n{}\nfields = [\n{fields}]\n", keys(json!({ "length": self.length })))
    }
}

impl Field {
    fn toml(&self) -> String {
        let kind = match self.kind {
            Type::Text => json!({ "type": "string" }),
            Type::Integer => json!({ "type": "integer" }),
            Type::Decimal { scale, implied, round } => {
                json!({ "type": "decimal", "scale": scale, "implied": implied, "round": round })
            }
            Type::Float => json!({ "type": "float" }),
            Type::Boolean => json!({ "type": "boolean" }),
            Type::Date(format) => json!({ "type": "date", "format": format }),
            Type::Time(format) => json!({ "type": "time", "format": format }),
            Type::DateTime(format) => json!({ "type": "datetime", "format": format }),
        };
        let given = |set: &'static str| Some(set).filter(|set| !set.is_empty());
        let rest = json!({
            "name": self.name,
            "start": self.offset + 1,
            "width": self.width,
            "ignore": self.ignore.then_some(true),
            "align": self.left_aligned.then_some("left"),
            "keep_spaces": self.keep_spaces.then_some(true),
            "trim": given(self.trim),
            "trim_start": given(self.trim_start),
            "trim_end": given(self.trim_end),
            "null": (!self.null.is_empty()).then_some(&self.null),
            "decimal_separator": (self.point != '.').then_some(self.point),
            "thousands_separator": self.thousands,
        });
        format!("{}, {}", keys(kind), keys(rest))
    }
}

/// The keys that are set. JSON spells these values as TOML does.
fn keys(table: serde_json::Value) -> String {
    let set = table.as_object().unwrap().iter().filter(|(_, value)| !value.is_null());
    set.map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(", ")
}
