//! Uploads.

use std::fs::File;
use std::io::Write;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use flatmill_core::error::Error;
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::handlers::{SharedSession, blocking};
use crate::failure::{Answer, Failure};
use crate::state::Session;
use crate::work::input_file::{FileKind, InputFile, Upload};
use crate::work::reject_files::{RejectPlaces, recognise};

#[derive(Deserialize)]
pub(super) struct UploadQuery {
    name: String,
    /// Where the job that is being edited writes its rejects.
    rejects: Option<String>,
}

/// Streams an upload to the session's folder.
pub(super) async fn upload(
    State(session): SharedSession,
    Query(query): Query<UploadQuery>,
    body: Body,
) -> Answer<Json<Value>> {
    let name = query.name.rsplit(['/', '\\']).next().filter(|name| !name.is_empty()).unwrap_or("upload");
    let upload = Upload::new(name, &session.folder)?;
    let mut stored = File::create(&upload.path).map_err(Error::spooling)?;
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|cause| Failure::refused(format!("the upload broke off: {cause}")))?;
        tokio::task::block_in_place(|| stored.write_all(&chunk)).map_err(Error::spooling)?;
    }
    blocking(move || {
        let file = upload.finish(session.new_id(), FileKind::Input)?;
        let places = RejectPlaces { job_folder: &session.job_folder(), to: query.rejects.as_deref() };
        let (file, doubt) = recognise(file, &places, &session.folder)?;
        let mut answer = session.keep_file(file).describe();
        answer["doubt"] = json!(doubt);
        Ok(Json(answer))
    })
    .await
}

pub(super) async fn describe(State(session): SharedSession, Path(id): Path<u64>) -> Answer<Json<Value>> {
    Ok(Json(session.file(id)?.describe()))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CopyRequest {
    file: u64,
    is_rejects: bool,
    /// An upload that has the reject file's reasons.
    reasons: Option<u64>,
}

/// Gives a file another id, under which it is read in another way.
pub(super) fn copy(session: &Session, request: CopyRequest) -> Answer<Value> {
    let kind = if request.is_rejects { FileKind::Rejects } else { FileKind::Input };
    let reasons = request.reasons.map(|id| session.file(id)).transpose()?;
    let reasons = reasons.as_deref().map(InputFile::path);
    let copy = session.file(request.file)?.copy(session.new_id(), kind, reasons, &session.folder)?;
    Ok(session.keep_file(copy).describe())
}

pub(super) async fn forget(State(session): SharedSession, Path(id): Path<u64>) -> Json<Value> {
    session.forget_file(id);
    Json(json!({}))
}
