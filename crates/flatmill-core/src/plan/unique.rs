//! Checks a record type's `unique`.

use super::bind::Binder;
use super::names::Site;
use crate::cleanse::{ColumnSource, RecordRules, UniqueKey};
use crate::expr::Name;
use crate::job::{At, Checked};
use crate::problem::show::{Quoted, listed};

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
        let named = names.iter().map(|name| Ok((name.as_str(), source(binder, record_type, name, &at)?)));
        let (places, values): (Vec<_>, Vec<_>) =
            named.collect::<Checked<Vec<_>>>()?.into_iter().partition(|(_, source)| source.is_place());
        if values.is_empty() {
            return at.refuse("a `unique` key needs a field, besides any place such as `_file`");
        }
        let words = listed(values.iter().map(|&(name, _)| if name == "_text" { "text" } else { name }.into()), "and");
        let sources: Vec<_> = values.into_iter().chain(places).map(|(_, source)| source).collect();
        let fields = sources.iter().filter_map(ColumnSource::own_field).collect();
        let id = earlier.iter().map(|rules| rules.unique.len()).sum::<usize>() + keys.len();
        keys.push(UniqueKey { id: id as u16, sources, fields, words: words.into() });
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
