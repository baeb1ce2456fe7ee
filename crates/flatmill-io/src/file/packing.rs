//! How an input's texts are stored in it.

use std::path::Path;

use flatmill_core::file::without_pgp_extension;
use flatmill_core::foreign::Foreign;

use super::compression::Compression;
use super::paths::has_extension;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// One text, compressed or not.
    Single(Compression),
    /// A zip, which may hold several.
    Archive,
}

impl Packing {
    pub const NONE: Packing = Packing::Single(Compression::None);

    /// What the path's extension stands for, in any letter case and behind that of a PGP message.
    pub fn of(path: &Path) -> Packing {
        match has_extension(&without_pgp_extension(path), "zip") {
            true => Packing::Archive,
            false => Packing::Single(Compression::of(path)),
        }
    }

    /// The packing of what was decrypted from `path` and starts with `head`. Senders often leave it out of the name.
    pub fn inside_message(path: &Path, head: &[u8]) -> Packing {
        let is_workbook = ["xlsx", "xlsm", "ods"].iter().any(|own| has_extension(&without_pgp_extension(path), own));
        match Foreign::of(head) {
            Some(Foreign::Gzip) => Packing::Single(Compression::Gzip),
            Some(Foreign::Zstd) => Packing::Single(Compression::Zstd),
            Some(Foreign::Bzip2) => Packing::Single(Compression::Bzip2),
            Some(Foreign::Xz) => Packing::Single(Compression::Xz),
            Some(Foreign::Zip) if !is_workbook => Packing::Archive,
            _ => Packing::of(path),
        }
    }
}
