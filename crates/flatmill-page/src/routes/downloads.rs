//! A download takes two requests. The first makes the file, so that the page can show a failure. The second fetches it.

use std::io::{self, Read};

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use flatmill_core::error::Error;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::handlers::{SharedSession, blocking, cancellable};
use crate::failure::Answer;
use crate::state::Session;
use crate::work::download::Download;
use crate::work::reject_sheet::SheetFormat;

/// How the path of each download starts.
pub(super) const DOWNLOADS: &str = "/api/downloads/";
const CHUNK_BYTES: u64 = 256 << 10;
const UNSAFE_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

#[derive(Deserialize)]
pub(super) struct CleanRequest {
    format: String,
    record: Option<String>,
}

pub(super) async fn clean(
    State(session): SharedSession,
    Path(id): Path<u64>,
    Json(request): Json<CleanRequest>,
) -> Answer<Json<Value>> {
    let test = session.test(id)?;
    cancellable(move |cancel| {
        let record = request.record.as_deref().filter(|name| !name.is_empty());
        let download = Download::of_clean_data(&test, &request.format, record, &session.folder, cancel)?;
        Ok(Json(offer(&session, download)))
    })
    .await
}

pub(super) async fn rejects(State(session): SharedSession, Path(id): Path<u64>) -> Answer<Json<Value>> {
    let test = session.test(id)?;
    blocking(move || Ok(Json(offer(&session, Download::of_rejects(&test)?)))).await
}

#[derive(Deserialize)]
pub(super) struct SheetRequest {
    format: SheetFormat,
}

pub(super) async fn sheet(
    State(session): SharedSession,
    Path(id): Path<u64>,
    Json(SheetRequest { format }): Json<SheetRequest>,
) -> Answer<Json<Value>> {
    let test = session.test(id)?;
    cancellable(move |cancel| {
        Ok(Json(offer(&session, Download::of_reject_sheet(&test, format, &session.folder, cancel)?)))
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct JobRequest {
    toml: String,
}

pub(super) fn job(session: &Session, request: JobRequest) -> Answer<Value> {
    let job_file = session.job_file();
    let text = job_file.with_passwords(&request.toml);
    Ok(offer(session, Download::of_text(job_file.file_name(), &text)?))
}

pub(super) fn offer(session: &Session, download: Download) -> Value {
    let id = session.keep_download(download);
    json!({ "url": format!("{DOWNLOADS}{id}") })
}

pub(super) async fn fetch(State(session): SharedSession, Path(id): Path<u64>) -> Answer<Response> {
    let Download { name, file } = session.take_download(id)?;
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&name, UNSAFE_IN_A_NAME))),
        (CONTENT_LENGTH, file.size().map_err(Error::spooling)?.to_string()),
    ];
    let chunks = std::iter::from_fn(move || {
        let mut chunk = Vec::new();
        let read: io::Result<_> = tokio::task::block_in_place(|| (&file).take(CHUNK_BYTES).read_to_end(&mut chunk));
        read.map(|count| (count > 0).then_some(chunk)).transpose()
    });
    Ok((headers, Body::from_stream(futures_util::stream::iter(chunks))).into_response())
}
