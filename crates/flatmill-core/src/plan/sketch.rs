//! What can be told of a job that is not yet valid.

use super::preprocess;
use crate::format::definition_of;
use crate::format::lines::Lines;
use crate::job::{Input, Job, Preprocess, Rule};
use crate::preprocess::Rules;

/// How an input falls into lines, by as much of `input` as is valid, and the rules above the first wrong one.
pub fn text(input: &Input, rules: &[Rule]) -> (Lines, Rules) {
    let tried = [input.clone(), Input { encoding: input.encoding.clone(), ..Input::default() }, Input::default()];
    let found = tried.into_iter().find_map(|input| {
        let preprocess = Preprocess { enabled: None, rules: rules.to_vec() };
        let mut job = Job { input, preprocess, ..Job::default() };
        let lines = definition_of(job.input.format).lines(&job).ok()?;
        loop {
            match preprocess::rules(&job, &lines) {
                Ok(rules) => return Some((lines, rules)),
                Err(_) => job.preprocess.rules.pop()?,
            };
        }
    });
    found.expect("an input with no keys and no rules is valid")
}
