//! Jobs to start from: inferred, imported and built in.

use std::io::Read;
use std::path::Path;

use flatmill_core::encoding::Encoding;
use flatmill_core::job::JOB_SIZE_LIMIT;
use flatmill_import::Imported;
use serde::{Deserialize, Serialize};

use super::failure::{Answer, Failure};
use super::found::structured;
use super::session::Session;

const SURVEYED_BYTES: usize = 64 << 10;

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

/// Of XML, JSON and EDI only the format is guessed, as the page offers their records.
pub fn infer(session: &Session, Infer { file, encoding }: Infer) -> Answer<Made> {
    let file = session.file(file)?;
    crate::infer::guess(file.open()?, Path::new(&*file.name), encoding.as_deref()).map(Made::from).or_else(|refusal| {
        let (start, encoding) = (file.start(SURVEYED_BYTES)?, Encoding::named(encoding.as_deref().unwrap_or("utf-8")));
        let format = encoding.and_then(|encoding| structured(&start.bytes, encoding)).ok_or(refusal)?;
        let note = format!("This file is {}. Pick its records from what it holds.", format.to_uppercase());
        Ok(Made { toml: format!("[input]\nformat = \"{format}\"\n"), notes: vec![note] })
    })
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
