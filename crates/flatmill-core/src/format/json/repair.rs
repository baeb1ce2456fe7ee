//! Writes repaired values into a record, and adds the members that it lacks.

use std::ops::Range;

use super::cell_kind;
use super::scan::{Scanner, Token};
use super::settings::JsonField;
use super::spelling::Spelling;
use super::strings::{quote, unescape};
use super::values::{ValueSpan, children, flattened, value_at};
use crate::encoding::Encoding;
use crate::format::nested::{PathStep, RawCell};
use crate::problem::show::Quoted;

/// Why a record cannot be written if two repairs need the same place in it.
pub(super) const CONFLICT: &str = "two fields give it different values";

/// Some of a record's bytes, and the JSON that takes their place.
pub(super) struct RecordEdit {
    pub bytes: Range<usize>,
    pub json: String,
}

impl RecordEdit {
    fn insertion(at: usize, json: String) -> RecordEdit {
        RecordEdit { bytes: at..at, json }
    }
}

/// A repaired value that the record lacks.
#[derive(Clone, Copy)]
struct Addition<'a> {
    /// The keys that lead to it from the value that is being looked at.
    path: &'a [PathStep],
    json: &'a str,
}

pub(super) struct Repairer<'a> {
    pub record: &'a [u8],
    pub record_encoding: Encoding,
    /// The encoding of the file that is written. A character that it lacks is escaped.
    pub output_encoding: Encoding,
}

impl Repairer<'_> {
    /// The edits that make the `repairs`, each of which is a field's index and its new value.
    pub(super) fn edits(
        &self,
        fields: &[JsonField],
        cells: &[RawCell],
        repairs: &[(usize, &str)],
    ) -> Result<Vec<RecordEdit>, String> {
        let mut edits = Vec::new();
        let mut missing = Vec::new();
        for &(field, value) in repairs {
            let old_token = cells[field].kind & cell_kind::TOKEN;
            let json = self.to_json(value, &fields[field].spelling.spelling, old_token);
            if old_token == cell_kind::MISSING {
                missing.push((fields[field].path.as_deref().unwrap_or_default(), json));
            } else {
                edits.push(RecordEdit { bytes: value_at(self.record, cells[field].start as usize).bytes, json });
            }
        }
        if !missing.is_empty() {
            let additions = missing.iter().map(|(path, json)| Addition { path, json }).collect();
            self.add_under(value_at(self.record, 0), additions, &mut edits)?;
        }
        Ok(edits)
    }

    /// Writes a value as a number or a boolean where that fits, and otherwise as a string.
    ///
    /// It fits if the old value was of that kind, or if the field is and the old value was no string. The field must
    /// also read the same value back from it.
    fn to_json(&self, value: &str, spelling: &Spelling, old_token: u8) -> String {
        let (bare, field_token) = match spelling {
            Spelling::AsWritten => (value.into(), None),
            Spelling::Integer { .. } => (value.into(), Some(Token::Number)),
            Spelling::Decimal { point } | Spelling::Float { point } => {
                (value.replace(*point, "."), Some(Token::Number))
            }
            Spelling::Boolean([false_word, _]) if false_word == value => ("false".into(), Some(Token::Boolean)),
            Spelling::Boolean([_, true_word]) if true_word == value => ("true".into(), Some(Token::Boolean)),
            Spelling::Boolean(_) => (value.into(), Some(Token::Boolean)),
        };
        let fits = number_or_boolean(&bare).is_some_and(|token| {
            let is_expected =
                old_token == token as u8 || (old_token != Token::Text as u8 && field_token == Some(token));
            is_expected && spelling.respell(bare.as_bytes()).as_ref().unwrap_or(&bare) == value
        });
        if fits { bare } else { quote(value, self.output_encoding) }
    }

    /// Adds values somewhere under `holder`, which is not an array.
    fn add_under(
        &self,
        holder: ValueSpan,
        additions: Vec<Addition<'_>>,
        edits: &mut Vec<RecordEdit>,
    ) -> Result<(), String> {
        match (holder.token, additions[0].path.first()) {
            (Token::Object, _) => {}
            (Token::Null, _) | (_, None) => {
                edits.push(RecordEdit { bytes: holder.bytes, json: self.new_value(additions)? });
                return Ok(());
            }
            (_, Some(step)) => return Err(format!("{} has no object to stand in", Quoted(&step.name))),
        }
        let members: Vec<_> = children(self.record, holder.bytes.start).collect();
        let mut append_point = AppendPoint::new(&holder, members.last());
        let mut appended = Vec::new();
        for (key, additions) in group_by_key(additions)? {
            match members.iter().find(|member| self.has_key(member, key)) {
                Some(member) => self.add_to_member(member, additions, edits)?,
                None => appended.push(append_point.append(&self.new_member(key, additions)?)),
            }
        }
        edits.extend(appended);
        Ok(())
    }

    fn has_key(&self, member: &ValueSpan, key: &str) -> bool {
        let raw = &self.record[member.key.clone().expect("a member has a key")];
        let mut text = Vec::new();
        unescape(raw, self.record_encoding, &mut text) && text == key.as_bytes()
    }

    /// Adds values under the items of a member, or as further items. A single value becomes an array if it must.
    fn add_to_member(
        &self,
        member: &ValueSpan,
        additions: Vec<Addition<'_>>,
        edits: &mut Vec<RecordEdit>,
    ) -> Result<(), String> {
        let items = flattened(self.record, member.clone());
        let mut new_items = Vec::new();
        for (index, additions) in group_by_item(additions).into_iter().enumerate() {
            match items.get(index) {
                Some(_) if additions.is_empty() => {}
                Some(item) => self.add_under(item.clone(), additions, edits)?,
                None => new_items.push(self.new_value(additions)?),
            }
        }
        if new_items.is_empty() {
            return Ok(());
        }
        let new_items = new_items.join(",");
        if member.token == Token::Array {
            let last_item = children(self.record, member.bytes.start).last();
            edits.push(AppendPoint::new(member, last_item.as_ref()).append(&new_items));
        } else {
            edits.push(RecordEdit::insertion(member.bytes.start, "[".into()));
            edits.push(RecordEdit::insertion(member.bytes.end, format!(",{new_items}]")));
        }
        Ok(())
    }

    /// The JSON of a value that holds these additions and nothing else.
    fn new_value(&self, additions: Vec<Addition<'_>>) -> Result<String, String> {
        let Some(first) = additions.first() else { return Ok("null".into()) };
        if additions.iter().all(|addition| addition.path.is_empty() && addition.json == first.json) {
            return Ok(first.json.into());
        }
        let members = group_by_key(additions)?.into_iter().map(|(key, additions)| self.new_member(key, additions));
        Ok(format!("{{{}}}", members.collect::<Result<Vec<_>, _>>()?.join(",")))
    }

    fn new_member(&self, key: &str, additions: Vec<Addition<'_>>) -> Result<String, String> {
        let key = quote(key, self.output_encoding);
        let is_array = additions.iter().any(|addition| addition.path[0].repetition.is_some());
        let items = group_by_item(additions).into_iter().map(|additions| self.new_value(additions));
        let items = items.collect::<Result<Vec<_>, _>>()?.join(",");
        Ok(if is_array { format!("{key}:[{items}]") } else { format!("{key}:{items}") })
    }
}

/// The token of a text that is exactly one JSON number or boolean.
fn number_or_boolean(text: &str) -> Option<Token> {
    let mut scanner = Scanner::default();
    let token = scanner.next_in_whole(text.as_bytes()).ok()??;
    let is_all_of_it = scanner.start == 0 && scanner.at == text.len();
    (is_all_of_it && matches!(token, Token::Number | Token::Boolean)).then_some(token)
}

/// Where an object or an array takes further members or items.
struct AppendPoint {
    at: usize,
    needs_comma: bool,
}

impl AppendPoint {
    fn new(container: &ValueSpan, last_child: Option<&ValueSpan>) -> AppendPoint {
        match last_child {
            Some(last) => AppendPoint { at: last.bytes.end, needs_comma: true },
            None => AppendPoint { at: container.bytes.start + 1, needs_comma: false },
        }
    }

    fn append(&mut self, json: &str) -> RecordEdit {
        let comma = if self.needs_comma { "," } else { "" };
        self.needs_comma = true;
        RecordEdit::insertion(self.at, format!("{comma}{json}"))
    }
}

/// Groups additions by the first key of their paths, in the order of the fields.
fn group_by_key(additions: Vec<Addition<'_>>) -> Result<Vec<(&str, Vec<Addition<'_>>)>, String> {
    let mut groups: Vec<(&str, Vec<_>)> = Vec::new();
    for addition in additions {
        let key = &addition.path.first().ok_or(CONFLICT)?.name;
        match groups.iter_mut().rfind(|(known, _)| known == key) {
            Some((_, group)) => group.push(addition),
            None => groups.push((key, vec![addition])),
        }
    }
    Ok(groups)
}

/// Groups the additions under one key by the index of their item there, and takes that key off their paths.
fn group_by_item(additions: Vec<Addition<'_>>) -> Vec<Vec<Addition<'_>>> {
    let mut items = Vec::new();
    for Addition { path, json } in additions {
        let index = path[0].index();
        items.resize(items.len().max(index + 1), Vec::new());
        items[index].push(Addition { path: &path[1..], json });
    }
    items
}
