//! The routes under `/api/`.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Json, Router, middleware};
use flatmill_core::job::JOB_SIZE_LIMIT;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::failure::{Answer, Failure};
use super::guard::{Guard, guard};
use super::session::Session;
use super::{download, edit, files, page, preview, saved, starts, test};

type Shared = State<Arc<Session>>;

pub fn router(session: Arc<Session>, keeper: Arc<Guard>) -> Router {
    Router::new()
        .route("/api/session", get(async |State(session): Shared| session.describe().map(Json)))
        .route("/api/files", post(upload))
        .route("/api/files/{id}", delete(forget))
        .route("/api/infer", asked(starts::infer))
        .route("/api/import", asked(starts::import))
        .route("/api/layouts/{name}", get(async |Path(name): Path<String>| starts::layout(&name).map(Json)))
        .route("/api/edit", asked(edit::answer))
        .route("/api/preview", asked(preview::answer))
        .route("/api/tests", asked(test::start))
        .route("/api/tests/{id}", get(poll).delete(cancel))
        .route("/api/tests/{id}/clean", post(download::clean))
        .route("/api/tests/{id}/rejects", post(download::rejects))
        .route("/api/job", asked(download::job))
        .route(&format!("{}{{id}}", download::DOWNLOADS), get(download::fetch))
        .route("/api/save", asked(saved::save))
        .with_state(session)
        .merge(page::router())
        // JSON's escapes may make a job's text several times as long.
        .layer(DefaultBodyLimit::max(8 * JOB_SIZE_LIMIT))
        .layer(middleware::from_fn_with_state(keeper, guard))
}

/// Does work that blocks, off the threads that serve.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Answer<T> + Send + 'static) -> Answer<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|cause| Failure(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()))?
}

/// A route from JSON to JSON.
fn asked<Q, A>(answer: fn(&Session, Q) -> Answer<A>) -> axum::routing::MethodRouter<Arc<Session>>
where
    Q: DeserializeOwned + Send + 'static,
    A: Serialize + 'static,
{
    post(move |State(session): Shared, Json(question): Json<Q>| {
        blocking(move || answer(&session, question).map(|answer| Json(answer).into_response()))
    })
}

#[derive(Deserialize)]
struct Upload {
    name: String,
}

async fn upload(State(session): Shared, Query(Upload { name }): Query<Upload>, body: Body) -> Answer<Json<Value>> {
    let file = files::receive(&session, &name, body).await?;
    Ok(Json(session.keep(file).describe()))
}

async fn forget(State(session): Shared, Path(id): Path<u64>) -> Json<Value> {
    session.forget(id);
    Json(json!({}))
}

async fn poll(State(session): Shared, Path(id): Path<u64>) -> Answer<Response> {
    Ok(Json(session.test(id)?.describe()).into_response())
}

async fn cancel(State(session): Shared, Path(id): Path<u64>) -> Answer<Response> {
    session.test(id)?.cancel();
    poll(State(session), Path(id)).await
}
