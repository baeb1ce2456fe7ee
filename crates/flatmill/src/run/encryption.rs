//! A file is encrypted if its name says so. These checks see to it that the names and the job's keys agree.

use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::file::has_pgp_extension;
use flatmill_core::job::Pgp;

use crate::endpoint::Endpoint;
use crate::job::Job;
use crate::output::Output;
use crate::pgp::NO_KEY;

/// Refuses a file for `role` that is named like a PGP message, unless there is a key to which it can be encrypted.
pub(super) fn check_encryptable(role: &str, file: &Endpoint, has_key: bool) -> Result<()> {
    match has_pgp_extension(file.path()) && !has_key {
        true => Err(Error::invalid(format!("{file} cannot be {role}: {NO_KEY}; add those, or use another extension"))),
        false => Ok(()),
    }
}

/// Refuses an output that cannot be encrypted though its name asks for that, or that seems to be left plain by mistake.
///
/// `is_flag` says that the caller named it.
pub(super) fn check_output_encryption(job: &Job, output: &Output, is_flag: bool) -> Result<()> {
    let has_recipients = |job: &Job| job.plan.job.pgp.has_recipients();
    if !has_recipients(job) && job.layout_job.as_deref().is_some_and(has_recipients) {
        return Err(Error::invalid("the `layout` has `recipients`, and this job has none: copy its [pgp] here"));
    }
    let to = output.to.pattern();
    check_encryptable("the output", &to, has_recipients(job))?;
    let is_database = output.format.is_database();
    let is_lake = output.lake.is_some();
    if has_pgp_extension(to.path()) {
        let refusal = || Error::invalid(format!("{to} is a database or a lake, which cannot be encrypted"));
        return if is_database || is_lake { Err(refusal()) } else { Ok(()) };
    }
    // Writing a table has no other use for recipients, and its output is always the caller's.
    let overrides_job = is_flag && job.written_layout.is_none();
    let is_for_rejects = job.plan.job.rejects.to.as_ref().is_some_and(|to| has_pgp_extension(Path::new(to)));
    if !has_recipients(job) || to.is_stream() || is_database || overrides_job || is_for_rejects {
        return Ok(());
    }
    let encrypt = if is_lake { "" } else { "end its name in .pgp or, " };
    let advice = format!("{encrypt}if only the rejects are to be, give [rejects] a `to` that ends in .pgp");
    Err(Error::invalid(format!("[pgp] has `recipients`, but {to} would not be encrypted: {advice}")))
}

/// The repairs file holds values, so a job with recipients encrypts it as it does its rejects.
pub(super) fn protected_repairs(file: Endpoint, keys: &Pgp) -> Endpoint {
    match keys.has_recipients() && !has_pgp_extension(file.path()) {
        true => file.renamed(|name| format!("{name}.pgp")),
        false => file,
    }
}
