//! Looks at the folders that a lake has.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;

use arrow_schema::Schema;
use flatmill_core::error::{Error, Result};
use flatmill_core::job::{InputFormat, OutputFormat};
use flatmill_core::problem::show::{Escaped, Quoted};
use flatmill_io::file::is_temporary;
use flatmill_io::store::{Context, Location};
use flatmill_io::table::table_schema;

/// The names in a folder that readers do not pass over.
fn visible_names(folder: &Location) -> io::Result<Vec<String>> {
    let names = folder.list()?.into_iter().map(|name| name.to_string_lossy().into_owned());
    Ok(names.filter(|name| !name.starts_with(['_', '.'])).collect())
}

/// One of a lake's files.
struct Sample {
    file: Location,
    format: OutputFormat,
    /// Those that its folders are named after.
    columns: Vec<String>,
}

/// The first file in a partition under `folder`, to which folders named after `columns` lead. Files that lie in no
/// partition may be anything, such as the run's inputs.
fn first_file(folder: &Location, columns: &[&str]) -> io::Result<Option<Sample>> {
    let mut names = visible_names(folder)?;
    names.sort();
    for name in &names {
        let found = match (name.split_once('='), OutputFormat::of(name)) {
            (Some((column, _)), _) => first_file(&folder.join(name), &[columns, &[column]].concat())?,
            (None, Some(format)) if !columns.is_empty() => {
                Some(Sample { file: folder.join(name), format, columns: columns.iter().map(|&it| it.into()).collect() })
            }
            (None, _) => None,
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// How the files that a lake has differ from those of a run, so that no reader would take them together.
///
/// It looks at one file, and so takes the same time in a lake of any size.
pub(super) fn misfit(
    lake: &Location,
    columns: &[&str],
    format: OutputFormat,
    stored: &Schema,
    context: &Context<'_>,
) -> io::Result<Option<String>> {
    let Some(sample) = first_file(lake, &[])? else { return Ok(None) };
    if sample.columns != columns {
        let found = sample.columns.join(", ");
        return Ok(Some(format!("its folders are by {}, and not by {}", Escaped(&found), columns.join(", "))));
    }
    let read_as = match sample.format {
        other if other != format => return Ok(Some(format!("its files are {other}, and not {format}"))),
        OutputFormat::Parquet => InputFormat::Parquet,
        OutputFormat::Arrow => InputFormat::Arrow,
        _ => return Ok(None),
    };
    // A role may write a lake that it cannot read, and a file that no reader takes says nothing of its types.
    let Ok(older) = sample.file.open(context).and_then(|file| table_schema(&file, read_as)) else { return Ok(None) };
    // Some readers cast every file to the types of the first, and round in silence.
    Ok(stored.fields().iter().find_map(|field| {
        let (found, own) = (older.field_with_name(field.name()).ok()?.data_type(), field.data_type());
        (found != own).then(|| format!("its column {} is {found}, and not {own}", Quoted(field.name())))
    }))
}

/// Stops the run if the rows of one of the `partitions` would lie in another's folder.
pub(super) fn check_spellings(lake: &Location, partitions: &[String]) -> Result<()> {
    let clash = misspelled(lake, partitions.iter().map(String::as_str));
    let Some(clash) = clash.map_err(|cause| Error::writing(lake, cause))? else { return Ok(()) };
    let why = "the disk takes it for a folder that is spelled differently, so its rows would get another value";
    let advice = "bring the values to one letter case, or write to a disk that tells them apart";
    Err(Error::stopped(format!("cannot write {clash}: {why}; {advice}")))
}

/// One of the `partitions` whose folder the store has taken for another that is spelled differently, as a disk does
/// that ignores letter case. It must be asked once the folders have been made.
fn misspelled<'p>(lake: &Location, partitions: impl Iterator<Item = &'p str>) -> io::Result<Option<Location>> {
    let mut children = BTreeMap::<&str, BTreeSet<&str>>::new();
    for mut path in partitions {
        while !path.is_empty() {
            let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
            children.entry(parent).or_default().insert(name);
            path = parent;
        }
    }
    for (parent, mut names) in children {
        // Only letters have several spellings.
        names.retain(|name| name.rsplit('=').next().is_some_and(|value| value.contains(char::is_alphabetic)));
        let folder = if parent.is_empty() { lake.clone() } else { lake.join(parent) };
        let listed = if names.is_empty() { Vec::new() } else { visible_names(&folder)? };
        let folded: HashSet<_> = listed.iter().map(|name| name.to_ascii_lowercase()).collect();
        listed.iter().for_each(|name| _ = names.remove(name.as_str()));
        // A bucket lists no folder before it has a file, so one that is not listed may just be missing.
        for name in names.into_iter().filter(|name| !name.is_ascii() || folded.contains(&name.to_ascii_lowercase())) {
            if folder.join(name).exists()? {
                return Ok(Some(folder.join(name)));
            }
        }
    }
    Ok(None)
}

/// Removes the hidden files that a killed run left in a lake's partitions, which lie `depth` folders down.
pub(in crate::output) fn remove_unpublished(folder: &Location, depth: usize) {
    // They hold no rows that a reader sees, so a failure here is no reason to stop.
    for name in folder.list().unwrap_or_default() {
        match name.to_string_lossy() {
            text if depth == 0 && is_temporary(&text) => _ = folder.join(&name).remove(),
            text if depth > 0 && text.contains('=') => remove_unpublished(&folder.join(&name), depth - 1),
            _ => {}
        }
    }
}
