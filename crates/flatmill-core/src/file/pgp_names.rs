//! The names that people and programs take for those of PGP messages.

use std::path::{Path, PathBuf};

pub const PGP_EXTENSIONS: [&str; 3] = ["pgp", "gpg", "asc"];

pub fn has_pgp_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| PGP_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Whether the name is that of a message in ASCII armour. Many plain files have such a name too.
pub fn has_armour_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case("asc"))
}

/// The name of what is inside a message: `day.txt.gz` for `day.txt.gz.pgp`. Any other path stays as it is.
pub fn without_pgp_extension(path: &Path) -> PathBuf {
    let mut inner = path.to_owned();
    while has_pgp_extension(&inner) {
        inner.set_extension("");
    }
    inner
}
