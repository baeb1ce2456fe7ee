//! The routes that write a table in the job's layout. Each writes all of it anew, so none can give an earlier result.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};

use super::downloads::offer;
use super::handlers::{SharedSession, cancellable};
use crate::failure::{Answer, Failure};
use crate::state::{GivenList, Session};
use crate::work::download::Download;
use crate::work::input_file::InputFile;
use crate::work::writing::{WriteCall, Writing};

#[derive(Deserialize)]
pub(super) struct WriteRequest {
    table: u64,
    #[serde(default)]
    lists: Vec<GivenList>,
    #[serde(flatten)]
    call: WriteCall,
}

async fn write(
    State(session): SharedSession,
    Json(request): Json<WriteRequest>,
    answer: impl FnOnce(&Session, &InputFile, Writing) -> Answer<Value> + Send + 'static,
) -> Answer<Json<Value>> {
    cancellable(move |cancel| {
        let table = session.file(request.table)?;
        let outside = session.outside(request.lists)?;
        answer(&session, &table, Writing::new(&request.call, &table, &outside, &session.folder, cancel)?).map(Json)
    })
    .await
}

pub(super) async fn outcome(session: SharedSession, request: Json<WriteRequest>) -> Answer<Json<Value>> {
    write(session, request, |_, _, writing| Ok(json!(writing.outcome))).await
}

pub(super) async fn file(session: SharedSession, request: Json<WriteRequest>) -> Answer<Json<Value>> {
    write(session, request, |session, _, writing| Ok(offer(session, Download::of_written_table(&writing)?))).await
}

pub(super) async fn rejects(session: SharedSession, request: Json<WriteRequest>) -> Answer<Json<Value>> {
    write(session, request, |session, table, writing| Ok(offer(session, Download::of_unwritten_rows(&writing, table)?)))
        .await
}

pub(super) async fn sheet(session: SharedSession, request: Json<WriteRequest>) -> Answer<Json<Value>> {
    let format = request.call.reject_sheet.ok_or_else(|| Failure::refused("`rejectSheet` is xlsx or csv"))?;
    write(session, request, move |session, table, writing| {
        Ok(offer(session, Download::of_unwritten_sheet(&writing, format, table)?))
    })
    .await
}
