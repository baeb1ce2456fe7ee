//! The arguments with which a later run reads this one's rejects, once they are corrected.

use std::path::Path;

use super::routes::Routes;
use crate::output::Output;
use crate::place::{InputNames, Place, numbered, suffixed};

/// What follows the job in that command. None if the rejects cannot be read again, or a path cannot be typed.
pub fn arguments(routes: &Routes<'_>, rejects: &[Place]) -> Option<Vec<String>> {
    let (job, output) = (routes.job, &routes.output);
    if rejects.is_empty() || rejects.iter().any(Place::is_stream) || job.plan.job.rejects.context == Some(false) {
        return None;
    }
    let mut arguments = rejects.iter().map(typed).collect::<Option<Vec<_>>>()?;
    arguments.push("--resubmit".into());
    if let Some(to) = &routes.rejects_flag {
        arguments.extend(["--rejects".into(), typed(to)?]);
    }
    if let Place::Postgres(url) = output.to.pattern() {
        // The job's own URL is not repeated, so that it keeps its password.
        let own = Output::new(job, None, None, routes.started).is_ok_and(|own| own.to.pattern() == output.to.pattern());
        arguments.extend((!own).then(|| ["-o".into(), url.without_password()]).into_iter().flatten());
        return Some(arguments);
    }
    let output_at =
        |to: &Place, format: Option<&str>| Output::new(job, Some(Path::new(&typed(to)?)), format, routes.started).ok();
    let (mut to, format) = (output.to.as_flag(), output.format.to_string());
    if !output.format.is_database() && !to.is_stream() {
        let is_free = |to: &Place| {
            let (Some(later), mut names) = (output_at(to, Some(&format)), InputNames::default()) else { return true };
            let mut names = rejects.iter().map(|place| names.next(&place.path().to_string_lossy()));
            names.all(|name| later.places(&name).all(|place| !place.exists()))
        };
        let renamed = |number| to.renamed(|name| suffixed(name, &numbered("resubmitted", number)));
        to = (1..).map(renamed).find(is_free)?;
    }
    if to != Place::Standard || job.plan.job.output.to.is_some() {
        arguments.extend(["-o".into(), typed(&to)?]);
    }
    if output_at(&to, None).is_none_or(|later| later.format != output.format) {
        arguments.extend(["--to".into(), format]);
    }
    Some(arguments)
}

/// The place as an argument that cannot be taken for a flag, and has no password.
fn typed(place: &Place) -> Option<String> {
    if let Place::Remote(remote) = place {
        return Some(remote.typed());
    }
    let path = place.path().to_str()?;
    Some(if path.starts_with('-') && *place != Place::Standard { format!("./{path}") } else { path.into() })
}
