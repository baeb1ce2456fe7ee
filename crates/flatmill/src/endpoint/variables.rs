//! Environment variables in paths.

use std::path::{Path, PathBuf};

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Quoted;

/// Replaces each `${NAME}`.
pub(crate) fn expand(written: &Path) -> Result<PathBuf> {
    let Some(mut rest) = written.to_str() else { return Ok(written.into()) };
    if rest.is_empty() {
        return Err(Error::invalid("a path is empty"));
    }
    let mut path = std::ffi::OsString::new();
    while let Some((before, after)) = rest.split_once("${") {
        let (name, after) = after.split_once('}').ok_or_else(|| Error::invalid("a path has `${` with no `}`"))?;
        let unset =
            || Error::invalid(format!("a path uses the environment variable {}, which is not set", Quoted(name)));
        path.push(before);
        path.push(std::env::var_os(name).ok_or_else(unset)?);
        rest = after;
    }
    path.push(rest);
    Ok(path.into())
}
