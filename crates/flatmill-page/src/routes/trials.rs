//! The routes that try a job: a preview of a file's start, any of its lines, and a test of all of it.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use serde::Deserialize;
use serde_json::Value;

use super::handlers::{SharedSession, cancellable};
use crate::failure::Answer;
use crate::state::{GivenList, Session};
use crate::work::corrections::AskedCorrection;
use crate::work::preview::Preview;
use crate::work::sketch::Sketch;
use crate::work::test::{Test, TestedJob};
use crate::work::text::{SomeLines, Stage, TextSource};

/// Enough of a file's start to hold an XML declaration.
const DECLARATION_BYTES: usize = 4 << 10;

#[derive(Deserialize)]
pub(super) struct PreviewRequest {
    toml: String,
    file: u64,
    /// The index of a pre-processing rule whose effect is to be shown.
    rule: Option<usize>,
    #[serde(default)]
    lists: Vec<GivenList>,
    #[serde(default)]
    strict: bool,
}

pub(super) fn preview(session: &Session, request: PreviewRequest) -> Answer<Preview> {
    let file = session.file(request.file)?;
    Ok(Preview::new(&request.toml, &file, request.rule, request.strict, &session.outside(request.lists)?)?)
}

#[derive(Deserialize)]
pub(super) struct LinesRequest {
    toml: String,
    file: u64,
    name: Option<String>,
    stage: Stage,
    first: u64,
}

pub(super) async fn lines(State(session): SharedSession, Json(request): Json<LinesRequest>) -> Answer<Json<SomeLines>> {
    cancellable(move |cancel| {
        let file = session.file(request.file)?;
        let sketch = Sketch::new(&request.toml, &file, &file.start(DECLARATION_BYTES)?.bytes);
        let source = TextSource { file: &file, name: request.name.as_deref(), sketch: &sketch, stage: request.stage };
        Ok(Json(session.texts.lines(&source, request.first, cancel)?))
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct TestRequest {
    toml: String,
    file: u64,
    #[serde(default)]
    corrections: Vec<AskedCorrection>,
    /// The page's last test.
    replaces: Option<u64>,
    #[serde(default)]
    lists: Vec<GivenList>,
    #[serde(default)]
    strict: bool,
}

pub(super) fn start_test(session: &Session, request: TestRequest) -> Answer<Value> {
    let id = session.new_id();
    let job = TestedJob::new(request.toml, request.strict, request.corrections, session.outside(request.lists)?)?;
    let test = Arc::new(Test::new(id, job, session.file(request.file)?, &session.folder)?);
    session.keep_test(test.clone(), request.replaces);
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
