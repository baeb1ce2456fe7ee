//! Keeps out all but the page that was given the token.

use std::io;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use super::downloads::DOWNLOADS;
use crate::failure::{Answer, Failure};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

pub(crate) struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub(crate) fn new(port: u16) -> io::Result<Guard> {
        let mut bytes = [0; 24];
        getrandom::fill(&mut bytes).map_err(|cause| io::Error::other(cause.to_string()))?;
        Ok(Guard { port, token: bytes.iter().map(|byte| format!("{byte:02x}")).collect() })
    }

    pub(crate) fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    fn admit(&self, request: &Request) -> Answer<()> {
        let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(header::HOST).unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        let is_own = matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string();
        if !is_own || text(header::ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            let why = format!("only the page at http://127.0.0.1:{} is answered", self.port);
            return Err(Failure(StatusCode::FORBIDDEN, why));
        }
        let uri = request.uri();
        // A link cannot send a header, so a download may have the token in its query.
        let is_download = request.method() == Method::GET && uri.path().starts_with(DOWNLOADS);
        let queried = || uri.query().filter(|_| is_download)?.split('&').find_map(|pair| pair.strip_prefix("token="));
        let token = text(header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer ")).or_else(queried);
        let has_token = token.is_some_and(|token| token.as_bytes().ct_eq(self.token.as_bytes()).into());
        if uri.path().starts_with("/api") && !has_token {
            let why = "the token is missing or wrong; open the address that `flatmill ui` printed";
            return Err(Failure(StatusCode::UNAUTHORIZED, why.into()));
        }
        Ok(())
    }
}

pub(super) async fn guard(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.admit(&request) {
        Ok(()) => as_failure(next.run(request).await).await,
        Err(failure) => failure.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Gives the router's own refusals the shape of all others.
async fn as_failure(response: Response) -> Response {
    let status = response.status();
    if status.is_success() || response.headers().get(header::CONTENT_TYPE).is_some_and(|is| is == "application/json") {
        return response;
    }
    let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    let why = if body.is_empty() { status.to_string() } else { String::from_utf8_lossy(&body).into() };
    Failure(status, why).into_response()
}
