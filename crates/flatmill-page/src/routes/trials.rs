//! The routes that try a job: a preview of a file's start, and a test of all of it.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use serde::Deserialize;
use serde_json::Value;

use super::handlers::SharedSession;
use crate::failure::Answer;
use crate::state::Session;
use crate::work::preview::Preview;
use crate::work::test::{Test, TestedJob};

#[derive(Deserialize)]
pub(super) struct PreviewRequest {
    toml: String,
    file: u64,
    /// The index of a pre-processing rule whose effect is to be shown.
    rule: Option<usize>,
}

pub(super) fn preview(session: &Session, request: PreviewRequest) -> Answer<Preview> {
    let file = session.file(request.file)?;
    Ok(Preview::new(&request.toml, &file, request.rule)?)
}

#[derive(Deserialize)]
pub(super) struct TestRequest {
    toml: String,
    file: u64,
}

pub(super) fn start_test(session: &Session, request: TestRequest) -> Answer<Value> {
    let id = session.new_id();
    let job = TestedJob::new(request.toml)?;
    let test = Arc::new(Test::new(id, job, session.file(request.file)?, &session.folder)?);
    session.replace_test(test.clone());
    let description = test.describe();
    std::thread::spawn(move || test.run());
    Ok(description)
}

pub(super) async fn poll_test(State(session): SharedSession, Path(id): Path<u64>) -> Answer<Json<Value>> {
    Ok(Json(session.test(id)?.describe()))
}

pub(super) async fn cancel_test(State(session): SharedSession, Path(id): Path<u64>) -> Answer<Json<Value>> {
    let test = session.test(id)?;
    test.cancel();
    Ok(Json(test.describe()))
}
