//! Decides which inputs start a new file.

use std::collections::HashMap;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::PathToken;
use flatmill_core::problem::show::Escaped;

use super::names::{InputWords, Naming};
use super::template::Template;

/// Remembers which file one template has given each input, so that no input writes over another's.
#[derive(Clone, Default)]
pub(crate) struct FileStarts {
    /// For each path, the input that first led to it. Paths are in lower case, since many disks ignore case.
    first_inputs: HashMap<String, String>,
    /// The path that the latest input led to.
    last: String,
}

impl FileStarts {
    /// Whether the input `name` starts new files, and does not go on in those of the input before it.
    pub(crate) fn starts(&mut self, template: &Template, naming: Naming, name: &str) -> Result<bool> {
        let endpoint = template.fill(&InputWords::of(name), "{record}");
        let key = endpoint.to_string().to_lowercase();
        if key == self.last && !template.has(PathToken::Input) {
            return Ok(false);
        }
        self.last.clone_from(&key);
        let first = self.first_inputs.insert(key, name.into()).filter(|_| naming != Naming::NextFree);
        let Some(first) = first else { return Ok(true) };
        let advice = match template.has(PathToken::Folder) {
            true => "run them one at a time, each with a path of its own",
            false => "put {folder} in the path to tell them apart",
        };
        Err(Error::invalid(format!(
            "{} and {} would both be written to {endpoint}: {advice}",
            Escaped(&first),
            Escaped(name)
        )))
    }
}
