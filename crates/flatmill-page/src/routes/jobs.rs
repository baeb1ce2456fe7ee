//! The routes that give the page a job, change it and save it.

use axum::Json;
use axum::extract::{Path, State};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::handlers::SharedSession;
use crate::failure::{Answer, Failure};
use crate::state::{IfChanged, Session};
use crate::work::catalogue::catalogue;
use crate::work::check::{JobError, check};
use crate::work::edit::{self, Operation};
use crate::work::starts::{self, StartingJob};
use crate::work::tree::Tree;

pub(super) async fn describe_session(State(session): SharedSession) -> Answer<Json<Value>> {
    let mut job_file = session.job_file();
    Ok(Json(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "toml": job_file.load()?,
        "path": job_file.path().map(|path| path.to_string_lossy()),
        "input": session.own_input().map(|file| file.describe()),
        "catalogue": catalogue(),
    })))
}

#[derive(Deserialize)]
pub(super) struct InferRequest {
    file: u64,
    encoding: Option<String>,
}

pub(super) fn infer(session: &Session, request: InferRequest) -> Answer<StartingJob> {
    let file = session.file(request.file)?;
    starts::infer(&file, request.encoding.as_deref())
}

#[derive(Deserialize)]
pub(super) struct ImportRequest {
    file: u64,
    from: Option<String>,
    encoding: Option<String>,
}

pub(super) fn import(session: &Session, request: ImportRequest) -> Answer<StartingJob> {
    let kind = request.from.map(|word| word.parse()).transpose().map_err(|why: String| Failure::refused(why))?;
    let file = session.file(request.file)?;
    starts::import(&file, kind, request.encoding.as_deref())
}

pub(super) async fn built_in(Path(name): Path<String>) -> Answer<Json<StartingJob>> {
    starts::built_in(&name).map(Json)
}

#[derive(Deserialize)]
pub(super) struct EditRequest {
    toml: String,
    #[serde(default)]
    operations: Vec<Operation>,
}

#[derive(Serialize)]
pub(super) struct EditedJob {
    toml: String,
    job: Option<Tree>,
    error: Option<JobError>,
}

pub(super) fn edit(_: &Session, EditRequest { toml, operations }: EditRequest) -> Answer<EditedJob> {
    let toml = if operations.is_empty() { toml } else { edit::edit(&toml, operations)? };
    Ok(EditedJob { job: Tree::parse(&toml), error: check(&toml).err(), toml })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SaveRequest {
    toml: String,
    #[serde(default)]
    overwrite: bool,
}

pub(super) fn save(session: &Session, request: SaveRequest) -> Answer<Value> {
    let if_changed = if request.overwrite { IfChanged::Overwrite } else { IfChanged::Refuse };
    let path = session.job_file().save(&request.toml, if_changed)?;
    Ok(json!({ "path": path }))
}
