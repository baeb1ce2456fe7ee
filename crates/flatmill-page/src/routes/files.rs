//! Uploads.

use std::io::Write;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use flatmill_core::error::Error;
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::handlers::SharedSession;
use crate::failure::{Answer, Failure};
use crate::work::input_file::{InputFile, create_upload};

#[derive(Deserialize)]
pub(super) struct UploadQuery {
    name: String,
}

/// Streams an upload to the session's folder.
pub(super) async fn upload(
    State(session): SharedSession,
    Query(query): Query<UploadQuery>,
    body: Body,
) -> Answer<Json<Value>> {
    let name = query.name.rsplit(['/', '\\']).next().filter(|name| !name.is_empty()).unwrap_or("upload");
    let mut stored = create_upload(&session.folder, name)?;
    let mut size = 0;
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|cause| Failure::refused(format!("the upload broke off: {cause}")))?;
        tokio::task::block_in_place(|| stored.write_all(&chunk)).map_err(Error::spooling)?;
        size += chunk.len() as u64;
    }
    let file = InputFile::uploaded(session.new_id(), name, size, stored);
    Ok(Json(session.keep_upload(file).describe()))
}

pub(super) async fn forget(State(session): SharedSession, Path(id): Path<u64>) -> Json<Value> {
    session.forget_upload(id);
    Json(json!({}))
}
