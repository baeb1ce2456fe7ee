//! What the routes have in common.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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

/// Sets its flag when it is dropped, as a handler's variables are when the browser stops waiting.
#[derive(Default)]
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// The same for long work, which is given a flag that is set once nobody waits for it.
pub(super) async fn cancellable<T: Send + 'static>(
    work: impl FnOnce(&AtomicBool) -> Answer<T> + Send + 'static,
) -> Answer<T> {
    let waiting = CancelOnDrop::default();
    let cancel = waiting.0.clone();
    blocking(move || work(&cancel)).await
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
