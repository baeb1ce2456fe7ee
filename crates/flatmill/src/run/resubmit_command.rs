//! The arguments with which a later run reads this one's rejects, once they are corrected.

use std::path::Path;

use super::routes::Routes;
use crate::endpoint::{Endpoint, InputWords, numbered, suffixed};
use crate::output::Output;

/// What follows the job in that command. None if the rejects cannot be read again, or a path cannot be typed.
pub(super) fn arguments(routes: &Routes<'_>, rejects: &[Endpoint]) -> Option<Vec<String>> {
    let job = routes.job;
    let output = &routes.output;
    if rejects.is_empty() || rejects.iter().any(Endpoint::is_stream) || job.plan.job.rejects.context == Some(false) {
        return None;
    }
    // Without a key of its own, the job can neither open encrypted rejects nor have signed them.
    let keys = &job.plan.job.pgp;
    if keys.secret_key.is_none() && (keys.can_encrypt() || keys.opens_inputs()) {
        return None;
    }
    let mut arguments = rejects.iter().map(typed).collect::<Option<Vec<_>>>()?;
    arguments.push("--resubmit".into());
    for (flag, path) in [("--rejects", &routes.rejects), ("--reject-sheet", &routes.sheet)] {
        if let Some(path) = path.as_ref().filter(|path| path.is_flag) {
            arguments.extend([flag.into(), typed(&path.to.as_flag())?]);
        }
    }
    if let Endpoint::Postgres(url) = output.to.pattern() {
        // The job's own URL is not repeated, so that it keeps its password.
        let own = Output::new(job, None, None, routes.started, routes.context)
            .is_ok_and(|own| own.to.pattern() == output.to.pattern());
        arguments.extend((!own).then(|| ["-o".into(), url.without_password()]).into_iter().flatten());
        return Some(arguments);
    }
    let output_at = |to: &Endpoint, format: Option<&str>| {
        Output::new(job, Some(Path::new(&typed(to)?)), format, routes.started, routes.context).ok()
    };
    let mut to = output.to.as_flag();
    let format = output.format.to_string();
    if !output.holds_tables() && !to.is_stream() {
        let is_free = |to: &Endpoint| {
            let Some(later) = output_at(to, Some(&format)) else { return true };
            let mut words = rejects.iter().filter_map(Endpoint::file).map(|file| InputWords::of(&file.shown()));
            words.all(|words| later.endpoints(&words).all(|endpoint| !endpoint.exists()))
        };
        let renamed = |number| to.renamed(|name| suffixed(name, &numbered("resubmitted", number)));
        to = (1..).map(renamed).find(is_free)?;
    }
    // In a flag, a lake that is named like a file needs a slash at its end.
    if output.lake.is_some() && output_at(&to, None).is_none_or(|later| later.lake.is_none()) {
        to = to.join(Path::new(""));
    }
    if to != Endpoint::Standard || job.plan.job.output.to.is_some() {
        arguments.extend(["-o".into(), typed(&to)?]);
    }
    if job.written_layout.is_none() && output_at(&to, None).is_none_or(|later| later.format != output.format) {
        arguments.extend(["--to".into(), format]);
    }
    Some(arguments)
}

/// The endpoint as an argument that cannot be taken for a flag, and has no password.
fn typed(endpoint: &Endpoint) -> Option<String> {
    match endpoint {
        Endpoint::File(location) => location.typed(),
        other => other.path().to_str().map(String::from),
    }
}
