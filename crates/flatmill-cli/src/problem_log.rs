//! Prints the problems of a run as they come.

use std::collections::BTreeMap;

use flatmill::{Job, Problem};

use crate::progress::ProgressDisplay;

/// A problem's kind and message. Advice about a job's keys is of no use to someone who runs a built-in layout.
pub(crate) fn told(job: &Job, problem: &Problem) -> String {
    match job.is_built_in() {
        true => format!("{}: {}", problem.kind(), problem.message()),
        false => format!("{}: {problem}", problem.kind()),
    }
}

/// Makes what prints each problem, up to `most` of each kind.
pub(crate) fn problem_log<'a>(bar: &'a ProgressDisplay, job: &'a Job, most: u64) -> impl FnMut(&Problem) {
    let mut logged = BTreeMap::new();
    move |problem| {
        if !problem.is_logged() || most == 0 {
            return;
        }
        let count: &mut u64 = logged.entry(problem.kind()).or_default();
        *count += 1;
        if *count <= most {
            bar.say(format_args!("{}", told(job, problem)));
        } else if *count - 1 == most {
            bar.say(format_args!("{}: the rest are only counted", problem.kind()));
        }
    }
}
