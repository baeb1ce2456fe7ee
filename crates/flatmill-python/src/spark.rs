//! Finds Spark's inputs with the engine's globs, and publishes its reject files through the engine's stores.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use flatmill_core::error::Error;
use flatmill_io::store::{Context, Found, Glob, Location};
use pyo3::prelude::*;

use crate::failure::Failure;
use crate::store::location;

/// A file's path and size.
type SizedFile = (PathBuf, u64);

/// The files that a path or a glob names, sorted.
///
/// Two of Spark's customs are added to the engine's globs: a folder stands for the files directly in it, and a
/// wildcard passes over names that start with `_`.
#[pyfunction]
pub(crate) fn find_files(
    py: Python<'_>,
    system: Option<Py<PyAny>>,
    path: PathBuf,
) -> Result<Vec<(String, u64)>, Failure> {
    let wanted = location(system, path);
    let files = py.detach(|| find(&wanted)).map_err(|cause| Error::reading(&wanted, cause))?;
    let as_text = |(path, size): SizedFile| match path.into_os_string().into_string() {
        Ok(path) => Ok((path, size)),
        Err(path) => Err(Failure::stopped(format!("Spark cannot read {path:?}, whose name is not UTF-8"))),
    };
    files.into_iter().map(as_text).collect()
}

fn find(wanted: &Location) -> io::Result<Vec<SizedFile>> {
    // What exists is no glob, even if its name has a character such as `[`.
    let exists = |path: &&Path| wanted.at(path).exists().unwrap_or(false);
    let base = wanted.at(wanted.path().ancestors().find(exists).unwrap_or(Path::new("")));
    let rest = wanted.path().strip_prefix(base.path()).expect("it starts with its ancestor");
    // A wildcard stands for one level of folders, however many stars it has.
    let mut pattern = rest.to_string_lossy().into_owned();
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    if pattern.is_empty()
        && let Some(Found::File(size)) = wanted.find()?
    {
        return Ok(vec![(wanted.path().into(), size.unwrap_or(0))]);
    }

    let mut files = matching(&base, &Path::new(&pattern).join("*"))?;
    if !pattern.is_empty() {
        files.extend(matching(&base, Path::new(&pattern))?);
    }
    files.sort();
    Ok(files)
}

/// The files that `pattern` matches under `base`, except where a wildcard would stand for a leading `_`.
fn matching(base: &Location, pattern: &Path) -> io::Result<Vec<SizedFile>> {
    let context = Context::default();
    let is_marked = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b"_");
    let is_hidden = |file: &Location| {
        let mut levels = file.path().iter().rev().zip(pattern.iter().rev());
        levels.any(|(name, wildcard)| is_marked(name) && !is_marked(wildcard))
    };
    let files = Glob::new(base, pattern, &context)?.files(&context)?;
    let visible = files.into_iter().filter(|(file, _)| !is_hidden(file));
    Ok(visible.map(|(file, size)| (file.path().into(), size.unwrap_or(0))).collect())
}

/// Copies local files into a folder, where each replaces the file of its name.
///
/// All are finished before the first is published, and they are published in their order.
#[pyfunction]
pub(crate) fn publish_files(
    py: Python<'_>,
    files: Vec<PathBuf>,
    system: Option<Py<PyAny>>,
    folder: PathBuf,
) -> Result<(), Failure> {
    let folder = location(system, folder);
    let publish = || -> io::Result<()> {
        let mut finished = Vec::new();
        for file in &files {
            let mut staged = folder.join(file.file_name().unwrap_or_default()).stage()?;
            io::copy(&mut File::open(file)?, &mut staged)?;
            staged.finish(&Context::default())?;
            finished.push(staged);
        }
        finished.iter_mut().try_for_each(|staged| staged.publish())
    };
    Ok(py.detach(publish).map_err(|cause| Error::writing(&folder, cause))?)
}
