//! What the routes have in common.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, post};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::failure::{Answer, Failure};
use crate::state::Session;

pub(super) type SharedSession = State<Arc<Session>>;

/// Does work that blocks, off the threads that serve.
pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Answer<T> + Send + 'static) -> Answer<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|cause| Failure(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()))?
}

/// A route that takes JSON and gives JSON, and whose handler may block.
pub(super) fn post_json<Q, A>(handler: fn(&Session, Q) -> Answer<A>) -> MethodRouter<Arc<Session>>
where
    Q: DeserializeOwned + Send + 'static,
    A: Serialize + 'static,
{
    post(move |State(session): SharedSession, Json(request): Json<Q>| {
        blocking(move || handler(&session, request).map(|answer| Json(answer).into_response()))
    })
}
