//! Checks a record type's `unique`.

use super::bind::Binder;
use super::names::Site;
use crate::blocks::fingerprint;
use crate::cleanse::{ColumnSource, RecordRules, UniqueKey};
use crate::expr::Name;
use crate::job::{At, Checked};
use crate::problem::show::Quoted;

/// The keys of a record type that are in force. `earlier` has the rules of the types before it.
pub(super) fn unique_keys(
    binder: &mut Binder<'_>,
    record_type: usize,
    earlier: &[RecordRules],
    at: &At,
) -> Checked<Vec<UniqueKey>> {
    let record = &binder.job.record[record_type];
    let strict_names = if binder.job.is_strict { &record.strict.unique[..] } else { &[] };
    let mut keys: Vec<UniqueKey> = Vec::new();
    for (names, at) in [(&record.unique[..], at.key("unique")), (strict_names, at.key("strict").key("unique"))] {
        if names.is_empty() {
            continue;
        }
        let sources: Vec<_> =
            names.iter().map(|name| source(binder, record_type, name, &at)).collect::<Checked<_>>()?;
        let mut id =
            fingerprint(&format!("{} {}", record.name(), names.join(" "))) as u16 % UniqueKey::FIRST_WRITTEN_ID;
        while earlier.iter().flat_map(|rules| &rules.unique).chain(&keys).any(|other| other.id == id) {
            id = (id + 1) % UniqueKey::FIRST_WRITTEN_ID;
        }
        let fields = sources.iter().filter_map(ColumnSource::own_field).collect();
        keys.push(UniqueKey { id, sources, fields, words: listed(names) });
    }
    Ok(keys)
}

/// What a name stands for, as it would in an expression.
fn source(binder: &mut Binder<'_>, record_type: usize, text: &str, at: &At) -> Checked<ColumnSource> {
    let is_own = binder.names.layouts[record_type].names.contains_key(text);
    let name = match text.split_once('.').filter(|_| !is_own) {
        Some((qualifier, name)) => Name { qualifier: Some(qualifier.into()), name: name.into() },
        None => Name { qualifier: None, name: text.into() },
    };
    match binder.input(Site::of_record(record_type, at), &name)? {
        (_, column) if column.per_row => {
            at.refuse(format!("{} has a value for each row, and a `unique` key is one for its record", Quoted(text)))
        }
        (source, _) => Ok(source),
    }
}

/// "account, amount and date". A place such as `_file` only says among which records the key is unique.
fn listed(names: &[String]) -> String {
    let is_place =
        |name: &str| name.rsplit('.').next().is_some_and(|last| ["_file", "_line", "_index"].contains(&last));
    let names = names.iter().filter(|name| !is_place(name)).map(|name| if name == "_text" { "text" } else { name });
    match Vec::from_iter(names).split_last() {
        None => "place".into(),
        Some((only, [])) => only.to_string(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}
