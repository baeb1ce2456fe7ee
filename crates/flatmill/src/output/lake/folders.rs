//! Looks at the folders that a lake has.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;

use flatmill_core::job::OutputFormat;
use flatmill_core::problem::show::Escaped;
use flatmill_io::file::is_temporary;
use flatmill_io::store::Location;

/// The names in a folder that readers do not pass over.
fn visible_names(folder: &Location) -> io::Result<Vec<String>> {
    let names = folder.list()?.into_iter().map(|name| name.to_string_lossy().into_owned());
    Ok(names.filter(|name| !name.starts_with(['_', '.'])).collect())
}

/// How the files that a lake has differ from those of a run, so that no reader would take them together.
///
/// It follows one line of folders down, and so takes the same time in a lake of any size.
pub(super) fn misfit(lake: &Location, columns: &[&str], format: OutputFormat) -> io::Result<Option<String>> {
    let mut folder = lake.clone();
    let mut found = Vec::new();
    let mut names = visible_names(lake)?;
    while let Some((name, (column, _))) = names.iter().filter_map(|name| Some((name, name.split_once('=')?))).min() {
        found.push(column.to_owned());
        folder = folder.join(name);
        names = visible_names(&folder)?;
    }
    let formats: Vec<_> = names.iter().filter_map(|name| OutputFormat::of(name)).collect();
    Ok(match formats.first() {
        // Files that lie in no partition may be anything, such as the run's inputs.
        Some(_) if found.is_empty() => None,
        Some(_) if found != columns => {
            Some(format!("its folders are by {}, and not by {}", Escaped(&found.join(", ")), columns.join(", ")))
        }
        Some(other) if !formats.contains(&format) => Some(format!("its files are {other}, and not {format}")),
        _ => None,
    })
}

/// One of the `partitions` whose folder the store has taken for another that is spelled differently, as a disk does
/// that ignores letter case. It must be asked once the folders have been made.
pub(super) fn misspelled<'p>(
    lake: &Location,
    partitions: impl Iterator<Item = &'p str>,
) -> io::Result<Option<Location>> {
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
