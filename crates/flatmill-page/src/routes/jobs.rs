//! The routes that give the page a job, change it and save it.

use std::path::PathBuf;

use axum::Json;
use axum::extract::{Path, State};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::handlers::SharedSession;
use crate::failure::{Answer, Failure};
use crate::state::{Draft, GivenList, Replacing, SavedJob, Session};
use crate::work::catalogue::catalogue;
use crate::work::check::{JobError, RunCheck, check, check_run};
use crate::work::edit::{self, Operation};
use crate::work::sketch::field_positions;
use crate::work::starts::{self, StartingJob};
use crate::work::tree::Tree;

pub(super) async fn describe_session(State(session): SharedSession) -> Answer<Json<Value>> {
    // A page must come back with its unsaved work even if the job's file has been spoilt meanwhile.
    let loaded = session.job_file().load();
    let unreadable = loaded.as_ref().err().map(|error| format!("{error:#}"));
    let SavedJob { toml, version } = loaded.unwrap_or_default();
    let input = toml.as_ref().and_then(|toml| session.own_input(toml));
    let mut job_file = session.job_file();
    let draft = session.drafts.newest().map(|(id, draft)| {
        let Draft { toml, version, history } = draft.with_texts(|text| job_file.without_passwords(text));
        json!({ "id": id, "toml": toml, "version": version, "history": history })
    });
    Ok(Json(json!({
        "toml": toml,
        "version": version,
        "unreadable": unreadable,
        "path": job_file.path().map(|path| path.to_string_lossy()),
        "input": input.map(|file| file.describe()),
        "draft": draft,
        "catalogue": catalogue(),
    })))
}

#[derive(Deserialize)]
pub(super) struct DraftRequest {
    id: u64,
    /// `None` once the page has nothing unsaved.
    draft: Option<Draft>,
    /// The draft from which this one goes on.
    replaces: Option<u64>,
}

pub(super) fn keep_draft(session: &Session, DraftRequest { id, draft, replaces }: DraftRequest) -> Answer<Value> {
    match draft {
        Some(draft) => {
            let draft = draft.with_texts(|text| session.job_file().with_passwords(text));
            let unkept = |cause| Failure::refused(format!("unsaved work will not outlast the server: {cause}"));
            session.drafts.keep(id, &draft).map_err(unkept)?;
        }
        None => session.drafts.forget(id),
    }
    replaces.into_iter().for_each(|id| session.drafts.forget(id));
    Ok(json!({}))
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
    positions: Value,
}

pub(super) fn edit(_: &Session, EditRequest { toml, operations }: EditRequest) -> Answer<EditedJob> {
    let toml = if operations.is_empty() { toml } else { edit::edit(&toml, operations)? };
    let job = Tree::parse(&toml);
    let positions_in = |section| job.as_ref().map(|job| field_positions(job, section)).unwrap_or_default();
    let positions = json!({ "record": positions_in("record"), "header": positions_in("header") });
    Ok(EditedJob { job, error: check(&toml).err(), toml, positions })
}

#[derive(Deserialize)]
pub(super) struct CheckRequest {
    toml: String,
    file: Option<u64>,
    #[serde(default)]
    lists: Vec<GivenList>,
}

pub(super) fn check_for_run(session: &Session, request: CheckRequest) -> Answer<RunCheck> {
    let saved_as = session.job_file().path().map(PathBuf::from);
    // A job that is downloaded has no folder yet, and is taken to lie beside the file that it was made for.
    let file = request.file.filter(|_| saved_as.is_none()).and_then(|id| session.file(id).ok());
    Ok(check_run(
        &request.toml,
        saved_as.as_deref(),
        file.as_ref().map(|file| &*file.name),
        &session.outside(request.lists)?,
    ))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SaveRequest {
    toml: String,
    /// The version of the file from which `toml` was made, if it was.
    version: Option<String>,
    #[serde(default)]
    overwrite: bool,
}

pub(super) fn save(session: &Session, request: SaveRequest) -> Answer<Value> {
    let expected = request.version.map_or(Replacing::Nothing, Replacing::Version);
    let replacing = if request.overwrite { Replacing::Anything } else { expected };
    Ok(json!({ "version": session.job_file().save(&request.toml, replacing)? }))
}
