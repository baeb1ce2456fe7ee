//! A file is encrypted if its name says so. These checks see to it that the names and the job's keys agree.

use std::fmt::Display;
use std::io;
use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::file::{has_armour_extension, has_pgp_extension};
use flatmill_core::job::Job;
use flatmill_io::file::encrypting;
use flatmill_io::pgp::Audience;
use flatmill_io::store::{Context, Staging};

const NO_KEY: &str = "its name is that of a PGP message, and the job has no `recipients` in [pgp]";

/// The same file, encrypted if that is what `path` stands for.
pub(crate) fn encrypted_as_named(
    file: Box<dyn Staging>,
    path: &Path,
    audience: Audience,
    context: &Context<'_>,
) -> io::Result<Box<dyn Staging>> {
    if !has_pgp_extension(path) {
        return Ok(file);
    }
    let keys = context.keys().ok_or_else(|| io::Error::other(NO_KEY))?;
    encrypting(keys.clone(), file, audience, has_armour_extension(path))
}

/// Refuses a file for `role` that is named like a PGP message, unless there is a key to which it can be encrypted.
pub(crate) fn check_encryptable(role: &str, shown: &dyn Display, path: &Path, has_key: bool) -> Result<()> {
    match has_pgp_extension(path) && !has_key {
        true => Err(Error::invalid(format!("{shown} cannot be {role}: {NO_KEY}; add those, or use another extension"))),
        false => Ok(()),
    }
}

/// Refuses an output that cannot be encrypted though its name asks for that, or that seems to be left plain by mistake.
///
/// `always_plain` names its kind, if that is never encrypted. `is_plain_on_purpose` says that nobody would expect it to be.
pub(crate) fn check_output(
    job: &Job,
    shown: &dyn Display,
    path: &Path,
    always_plain: Option<&str>,
    is_plain_on_purpose: bool,
) -> Result<()> {
    let has_recipients = !job.pgp.recipients.is_empty();
    check_encryptable("the output", shown, path, has_recipients)?;
    if let Some(kind) = always_plain.filter(|_| has_pgp_extension(path)) {
        return Err(Error::invalid(format!("{shown} is {kind}, which cannot be encrypted")));
    }
    let names_rejects =
        job.rejects.to.as_ref().is_some_and(|to| has_pgp_extension(Path::new(to)) || to.ends_with("{input}"));
    if !has_recipients || has_pgp_extension(path) || is_plain_on_purpose || names_rejects {
        return Ok(());
    }
    let encrypt = always_plain.map_or("end its name in .pgp or, ", |_| "");
    let advice = format!("{encrypt}if only the rejects are to be, give [rejects] a `to` that ends in .pgp");
    Err(Error::invalid(format!("[pgp] has `recipients`, but {shown} would not be encrypted: {advice}")))
}
