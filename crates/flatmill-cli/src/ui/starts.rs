//! Jobs to start from: inferred, imported and built in.

use std::io::Read;
use std::path::Path;

use flatmill_core::job::JOB_SIZE_LIMIT;
use flatmill_import::Imported;
use serde::{Deserialize, Serialize};

use super::failure::{Answer, Failure};
use super::session::Session;

#[derive(Serialize)]
pub struct Made {
    toml: String,
    notes: Vec<String>,
}

impl From<Imported> for Made {
    fn from(Imported { job, warnings }: Imported) -> Made {
        Made { toml: job, notes: warnings }
    }
}

#[derive(Deserialize)]
pub struct Infer {
    file: u64,
    encoding: Option<String>,
}

pub fn infer(session: &Session, Infer { file, encoding }: Infer) -> Answer<Made> {
    let file = session.file(file)?;
    Ok(crate::infer::guess(file.open()?, Path::new(&*file.name), encoding.as_deref())?.into())
}

#[derive(Deserialize)]
pub struct Import {
    file: u64,
    from: Option<String>,
    encoding: Option<String>,
}

pub fn import(session: &Session, Import { file, from, encoding }: Import) -> Answer<Made> {
    let kind = from.map(|word| word.parse()).transpose().map_err(|why: String| Failure::refused(why))?;
    let (file, mut bytes) = (session.file(file)?, Vec::new());
    file.open()?.take(JOB_SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes).map_err(|cause| file.failure(cause))?;
    Ok(flatmill_import::import(&file.name, &bytes, kind, encoding.as_deref())?.into())
}

pub fn layout(name: &str) -> Answer<Made> {
    let found = flatmill::layouts().find(|(known, _)| *known == name);
    let (_, toml) = found.ok_or_else(|| Failure::missing("there is no such built-in layout"))?;
    Ok(Made { toml: toml.into(), notes: Vec::new() })
}
