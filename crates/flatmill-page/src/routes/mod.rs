//! Which request goes where. A route takes what it needs from the session, and hands that to the work.

mod assets;
mod downloads;
mod files;
mod guard;
mod handlers;
mod jobs;
mod trials;
mod writings;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use axum::{Router, middleware};
use flatmill_core::job::JOB_SIZE_LIMIT;

use crate::state::Session;
pub(crate) use guard::Guard;
use handlers::post_json;

pub(crate) fn router(session: Arc<Session>, guard: Arc<Guard>) -> Router {
    Router::new()
        .route("/api/session", get(jobs::describe_session))
        .route("/api/files", post(files::upload))
        .route("/api/files/{id}", get(files::describe).delete(files::forget))
        .route("/api/copies", post_json(files::copy))
        .route("/api/infer", post_json(jobs::infer))
        .route("/api/import", post_json(jobs::import))
        .route("/api/layouts/{name}", get(jobs::built_in))
        .route("/api/edit", post_json(jobs::edit))
        .route("/api/check", post_json(jobs::check_for_run))
        .route("/api/drafts", post_json(jobs::keep_draft))
        .route("/api/save", post_json(jobs::save))
        .route("/api/preview", post_json(trials::preview))
        .route("/api/lines", post(trials::lines))
        .route("/api/tests", post_json(trials::start_test))
        .route("/api/tests/{id}", get(trials::poll_test).delete(trials::cancel_test))
        .route("/api/tests/{id}/clean", post(downloads::clean))
        .route("/api/tests/{id}/rejects", post(downloads::rejects))
        .route("/api/tests/{id}/sheet", post(downloads::sheet))
        .route("/api/write", post(writings::outcome))
        .route("/api/write/file", post(writings::file))
        .route("/api/write/rejects", post(writings::rejects))
        .route("/api/write/sheet", post(writings::sheet))
        .route("/api/job", post_json(downloads::job))
        .route(&format!("{}{{id}}", downloads::DOWNLOADS), get(downloads::fetch))
        .with_state(session)
        .merge(assets::router())
        // JSON's escapes may make a job's text several times as long.
        .layer(DefaultBodyLimit::max(8 * JOB_SIZE_LIMIT))
        .layer(middleware::from_fn_with_state(guard, guard::guard))
}
