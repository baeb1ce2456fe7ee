//! The paths that the start of an XML or JSON input holds, for someone who is writing its job.

use std::collections::HashMap;

use serde::Serialize;

use super::paths::DEPTH_LIMIT;
use crate::problem::show::first_chars;

/// At most this many paths are listed.
const PATH_LIMIT: usize = 2000;
/// A path that is longer than this is not listed.
const PATH_BYTES: usize = 1000;
const SAMPLE_CHARS: usize = 200;

#[derive(Serialize)]
pub struct SurveyedPath {
    path: String,
    count: u64,
    /// Whether one parent has several, or it is an array.
    repeats: bool,
    sample: Option<String>,
    /// What the parent's `count` was when this path was last met. If it is still that, the path repeats in one parent.
    #[serde(skip)]
    last_parent_count: u64,
}

#[derive(Default)]
pub struct PathSurvey {
    /// In the order in which they were first met.
    pub paths: Vec<SurveyedPath>,
    index_of_path: HashMap<String, usize>,
    /// The index in `paths` of each open value, if it is listed.
    open: Vec<Option<usize>>,
}

impl PathSurvey {
    /// Enters a value under the open one. The top value of JSON has no name.
    pub fn open(&mut self, name: &str) {
        let index = self.count(name);
        self.open.push(index);
    }

    /// Says that the open value is an item of an array, so that it repeats even if it is the only one.
    pub fn mark_as_array_item(&mut self) {
        if let Some(&Some(index)) = self.open.last() {
            self.paths[index].repeats = true;
        }
    }

    /// Gives the open value's text, which is asked for only until its path has a sample.
    pub fn text(&mut self, text: impl FnOnce() -> String) {
        if let Some(&Some(index)) = self.open.last()
            && self.paths[index].sample.is_none()
        {
            let sample = first_chars(text().trim(), SAMPLE_CHARS).to_owned();
            self.paths[index].sample = (!sample.is_empty()).then_some(sample);
        }
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    /// Counts a value under the open one, and gives the index of its path if that is listed.
    fn count(&mut self, name: &str) -> Option<usize> {
        let (parent_path, parent_count) = match self.open.last() {
            Some(&parent) => (&self.paths[parent?].path[..], self.paths[parent?].count),
            None => ("", 0),
        };
        let path = format!("{}/{name}", parent_path.trim_end_matches('/'));
        let index = self.find_or_add(path)?;
        let surveyed = &mut self.paths[index];
        surveyed.repeats |= surveyed.last_parent_count == parent_count;
        surveyed.last_parent_count = parent_count;
        surveyed.count += 1;
        Some(index)
    }

    fn find_or_add(&mut self, path: String) -> Option<usize> {
        if let Some(&index) = self.index_of_path.get(&path) {
            return Some(index);
        }
        let index = self.paths.len();
        if index >= PATH_LIMIT || path.len() > PATH_BYTES || self.open.len() >= DEPTH_LIMIT {
            return None;
        }
        self.index_of_path.insert(path.clone(), index);
        self.paths.push(SurveyedPath { path, count: 0, repeats: false, sample: None, last_parent_count: u64::MAX });
        Some(index)
    }
}
