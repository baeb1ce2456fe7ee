//! The paths that the start of an XML or JSON input holds, for someone who is writing its job.

use std::collections::HashMap;

use serde::Serialize;

use super::paths::DEPTH_LIMIT;
use crate::problem::show::first_chars;

/// No more paths are listed, nor any longer one.
const PATH_LIMIT: usize = 2000;
const PATH_BYTES: usize = 1000;
const SAMPLE_CHARS: usize = 200;

#[derive(Serialize)]
pub struct Seen {
    path: String,
    count: u64,
    /// Whether one parent has several, or it is an array.
    repeats: bool,
    sample: Option<String>,
    /// The count of its parent when it was last met.
    #[serde(skip)]
    under: u64,
}

#[derive(Default)]
pub struct PathSurvey {
    pub seen: Vec<Seen>,
    places: HashMap<String, usize>,
    /// The place of each open value, if it is listed.
    open: Vec<Option<usize>>,
}

impl PathSurvey {
    /// Enters a value under the open one. The top value of JSON has no name.
    pub fn open(&mut self, name: &str, repeats: bool) {
        let place = self.place(name, repeats);
        self.open.push(place);
    }

    fn place(&mut self, name: &str, repeats: bool) -> Option<usize> {
        let (above, under) = match self.open.last() {
            Some(&parent) => (&self.seen[parent?].path[..], self.seen[parent?].count),
            None => ("", 0),
        };
        let path = format!("{}/{name}", above.trim_end_matches('/'));
        let has_room = self.seen.len() < PATH_LIMIT && path.len() <= PATH_BYTES && self.open.len() < DEPTH_LIMIT;
        let place = self.places.get(&path).copied().or_else(|| {
            has_room.then(|| {
                self.places.insert(path.clone(), self.seen.len());
                self.seen.push(Seen { path, count: 0, repeats, sample: None, under: u64::MAX });
                self.seen.len() - 1
            })
        })?;
        let seen = &mut self.seen[place];
        seen.repeats |= repeats | (std::mem::replace(&mut seen.under, under) == under);
        seen.count += 1;
        Some(place)
    }

    /// The open value's text, which is asked for only until its path has a sample.
    pub fn text(&mut self, text: impl FnOnce() -> String) {
        if let Some(&Some(place)) = self.open.last()
            && self.seen[place].sample.is_none()
        {
            let text = text();
            self.seen[place].sample =
                Some(first_chars(text.trim(), SAMPLE_CHARS).to_owned()).filter(|text| !text.is_empty());
        }
    }

    pub fn close(&mut self) {
        self.open.pop();
    }
}
