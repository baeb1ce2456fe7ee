//! A request that fails.

use std::fmt::Display;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use flatmill_core::error::Error;
use serde_json::json;

/// The status of the answer, and the message that the page shows.
pub(crate) struct Failure(pub StatusCode, pub String);

pub(crate) type Answer<T> = Result<T, Failure>;

impl Failure {
    /// The request is understood, and cannot be done.
    pub(crate) fn refused(why: impl Display) -> Failure {
        Failure(StatusCode::UNPROCESSABLE_ENTITY, format!("{why:#}"))
    }

    pub(crate) fn missing(why: impl Into<String>) -> Failure {
        Failure(StatusCode::NOT_FOUND, why.into())
    }

    /// A file is no longer what it was when the page was told of it.
    pub(crate) fn gone(why: impl Into<String>) -> Failure {
        Failure(StatusCode::GONE, why.into())
    }

    pub(crate) fn conflict(why: impl Into<String>) -> Failure {
        Failure(StatusCode::CONFLICT, why.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::refused(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}
