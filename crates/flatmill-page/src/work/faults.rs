//! Lists all that is wrong with a block's records.

use std::collections::HashMap;

use flatmill_core::problem::{Place, Problem};

/// Each problem, and after it the other faults that it lists. One that is also a problem of its own comes only as that.
pub(super) fn faults(problems: &[Problem]) -> Vec<&Problem> {
    if problems.iter().all(|problem| problem.others().is_empty()) {
        return problems.iter().collect();
    }
    let mut told = HashMap::<_, Vec<_>>::new();
    for problem in problems {
        told.entry(subject(problem)).or_default().push(problem);
    }
    let is_told = |fault: &Problem| {
        let mut same_subject = told.get(&subject(fault)).into_iter().flatten();
        same_subject.any(|problem| problem.words().to_string() == fault.words().to_string())
    };
    let with_others =
        |problem| std::iter::once(problem).chain(Problem::others(problem).iter().filter(|it| !is_told(it)));
    problems.iter().flat_map(with_others).collect()
}

fn subject(problem: &Problem) -> (u64, Option<u64>, Option<&str>, &'static str) {
    (problem.line(), Place::of(problem).map(|place| place.index), problem.field(), problem.kind().name())
}
