//! Infers a job from a file as it is stored. `flatmill infer` does so too.

use std::io;
use std::path::Path;
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::file::SharedFile;
use flatmill_core::problem::show::Escaped;
use flatmill_import::Imported;
use flatmill_io::file::{Packing, unpack};

use super::input_file::is_packed;

/// `path` names the file in messages, and its extension says how the file is packed. Of an archive, only the first
/// file is read.
pub fn infer_stored_file(file: SharedFile, path: &Path, encoding: Option<&str>) -> Result<Imported> {
    let name = path.to_string_lossy();
    let failure = |cause| Error::reading(Escaped(&name), cause);
    if !file.is_stream() && !is_packed(path) {
        return flatmill_import::infer_file(&name, &file, encoding, None);
    }
    let mut entries = unpack(file, Packing::of(path), Arc::default()).map_err(failure)?;
    let first = entries.next().unwrap_or(Err(io::Error::other("it holds no file"))).map_err(failure)?;
    let name = first.name.map_or(name.to_string(), |inner| format!("{name}/{inner}"));
    let mut inferred = flatmill_import::infer(&name, first.reader, encoding)?;
    if entries.next().is_some() {
        inferred.warnings.push(format!("only {} was read, the archive's first file", Escaped(&name)));
    }
    Ok(inferred)
}
