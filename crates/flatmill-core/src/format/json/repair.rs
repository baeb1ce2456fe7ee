//! Writes repaired values into a record, and adds the members that it lacks.

use std::ops::Range;

use super::parts::{self, Part, items, parts};
use super::scan::{Scanner, Token};
use super::text::{Spelling, quote, unescape};
use super::{JsonField, Step, raw_cell};
use crate::encoding::Encoding;
use crate::format::nested::RawCell;
use crate::problem::show::Quoted;

/// Some of a record's bytes, and the JSON that takes their place.
pub(super) type Edit = (Range<usize>, String);
/// The rest of the way to an absent value, and its JSON.
type Absent<'a> = (&'a [Step], &'a str);

pub(super) struct Repairer<'a> {
    pub record: &'a [u8],
    /// That of `record`, and that of the file which is written.
    pub encoding: Encoding,
    pub written: Encoding,
}

impl Repairer<'_> {
    pub(super) fn edits(
        &self,
        fields: &[JsonField],
        spots: &[RawCell],
        values: &[(usize, &str)],
    ) -> Result<Vec<Edit>, String> {
        let (mut edits, mut absent) = (Vec::new(), Vec::new());
        for &(field, value) in values {
            let (token, start) = (spots[field].kind & raw_cell::TOKEN, spots[field].start as usize);
            let json = self.json(value, &fields[field].spelling.spelling, token);
            match token {
                0 => absent.push((fields[field].way.as_deref().unwrap_or_default(), json)),
                _ => edits.push((parts::value(self.record, start).value, json)),
            }
        }
        if !absent.is_empty() {
            self.add(
                parts::value(self.record, 0),
                absent.iter().map(|(way, json)| (*way, &**json)).collect(),
                &mut edits,
            )?;
        }
        Ok(edits)
    }

    /// A value is bare only if it was, or was missing from a field of its type, and if it reads back the same.
    fn json(&self, value: &str, spelling: &Spelling, was: u8) -> String {
        let (bare, typed) = match spelling {
            Spelling::AsWritten => (value.into(), None),
            Spelling::Integer { .. } => (value.into(), Some(Token::Number)),
            Spelling::Decimal { point } | Spelling::Float { point } => {
                (value.replace(*point, "."), Some(Token::Number))
            }
            Spelling::Boolean(words) => {
                let place = words.iter().position(|word| word == value);
                (place.map_or(value.into(), |place| (place == 1).to_string()), Some(Token::Boolean))
            }
        };
        let mut scanner = Scanner::default();
        let is_bare = match scanner.next(bare.as_bytes(), true) {
            Ok(Some(token @ (Token::Number | Token::Boolean))) if (scanner.start..scanner.at) == (0..bare.len()) => {
                (was == token as u8 || (was != Token::Text as u8 && typed == Some(token)))
                    && spelling.of(bare.as_bytes()).as_ref().unwrap_or(&bare) == value
            }
            _ => false,
        };
        if is_bare { bare } else { quote(value, self.written) }
    }

    /// Adds values somewhere under one that is not an array.
    fn add(&self, holder: Part, absent: Vec<Absent<'_>>, edits: &mut Vec<Edit>) -> Result<(), String> {
        match (holder.token, absent[0].0.first()) {
            (Token::Object, _) => {}
            (Token::Null, _) | (_, None) => {
                edits.push((holder.value, self.fresh(absent)?));
                return Ok(());
            }
            (_, Some((name, _))) => return Err(format!("{} has no object to stand in", Quoted(name))),
        }
        let members: Vec<_> = parts(self.record, holder.value.start, 1).collect();
        let (mut end, mut added) = (End::of(&holder, members.last()), Vec::new());
        for (name, absent) in by_name(absent)? {
            let is_named = |member: &&Part| {
                let (key, mut text) = (member.key.clone().expect("a member has a key"), Vec::new());
                unescape(&self.record[key], self.encoding, &mut text) && text == name.as_bytes()
            };
            match members.iter().find(is_named) {
                Some(member) => self.add_among(member, absent, edits)?,
                None => added.push(end.append(&self.member(name, absent)?)),
            }
        }
        edits.extend(added);
        Ok(())
    }

    /// Adds values under the items of a member, or as further items.
    fn add_among(&self, member: &Part, absent: Vec<Absent<'_>>, edits: &mut Vec<Edit>) -> Result<(), String> {
        let (items, mut further) = (items(self.record, member.clone()), Vec::new());
        for (index, absent) in by_index(absent).into_iter().enumerate() {
            match items.get(index) {
                Some(_) if absent.is_empty() => {}
                Some(item) => self.add(item.clone(), absent, edits)?,
                None => further.push(self.fresh(absent)?),
            }
        }
        let (Range { start, end }, further) = (member.value.clone(), further.join(","));
        match member.token {
            _ if further.is_empty() => {}
            Token::Array => edits.push(End::of(member, parts(self.record, start, 1).last().as_ref()).append(&further)),
            _ => edits.extend([(start..start, "[".into()), (end..end, format!(",{further}]"))]),
        }
        Ok(())
    }

    /// A new value that holds these.
    fn fresh(&self, absent: Vec<Absent<'_>>) -> Result<String, String> {
        match absent[..] {
            [] => Ok("null".into()),
            [([], json), ..] if absent.iter().all(|&(way, other)| way.is_empty() && other == json) => Ok(json.into()),
            _ => {
                let members = by_name(absent)?.into_iter().map(|(name, absent)| self.member(name, absent));
                Ok(format!("{{{}}}", members.collect::<Result<Vec<_>, _>>()?.join(",")))
            }
        }
    }

    fn member(&self, name: &str, absent: Vec<Absent<'_>>) -> Result<String, String> {
        let (key, repeats) = (quote(name, self.written), absent.iter().any(|(way, _)| way[0].1.is_some()));
        let items = by_index(absent).into_iter().map(|absent| self.fresh(absent));
        let items = items.collect::<Result<Vec<_>, _>>()?.join(",");
        Ok(if repeats { format!("{key}:[{items}]") } else { format!("{key}:{items}") })
    }
}

/// Where an object or array takes more.
struct End {
    at: usize,
    is_empty: bool,
}

impl End {
    fn of(holder: &Part, last: Option<&Part>) -> End {
        End { at: last.map_or(holder.value.start + 1, |last| last.value.end), is_empty: last.is_none() }
    }

    fn append(&mut self, json: &str) -> Edit {
        let comma = if std::mem::take(&mut self.is_empty) { "" } else { "," };
        (self.at..self.at, format!("{comma}{json}"))
    }
}

pub(super) const CLASH: &str = "two fields give it different values";

/// By their next key, in the order of the fields.
fn by_name(absent: Vec<Absent<'_>>) -> Result<Vec<(&str, Vec<Absent<'_>>)>, String> {
    let mut groups: Vec<(&str, Vec<_>)> = Vec::new();
    for (way, json) in absent {
        let name = &way.first().ok_or(CLASH)?.0;
        match groups.iter_mut().rfind(|(known, _)| known == name) {
            Some((_, group)) => group.push((way, json)),
            None => groups.push((name, vec![(way, json)])),
        }
    }
    Ok(groups)
}

/// By their item under that key, and a step further on.
fn by_index(absent: Vec<Absent<'_>>) -> Vec<Vec<Absent<'_>>> {
    let mut items = Vec::new();
    for (way, json) in absent {
        let index = way[0].1.unwrap_or(0) as usize;
        items.resize(items.len().max(index + 1), Vec::new());
        items[index].push((&way[1..], json));
    }
    items
}
