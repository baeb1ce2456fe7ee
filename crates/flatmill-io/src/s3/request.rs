//! One request to the store, and its answer.

use std::time::Duration;

use bytes::Bytes;
use percent_encoding::utf8_percent_encode;
use reqwest::Method;
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;

use super::failure::Failure;
use super::key::{Key, RESERVED};

/// How long the store may be silent.
pub(super) const SILENCE: Duration = Duration::from_secs(30);
/// A request is given more time to send or copy its bytes, at this many a second.
const SLOWEST: u64 = 16 << 10;

/// It must do no harm to send it twice, since one whose answer is lost is sent again.
#[derive(Clone)]
pub(super) struct Request {
    pub method: Method,
    pub key: Key,
    /// Empty, or from its `?` on.
    pub query: String,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
    /// How long to wait for the start of the answer.
    pub patience: Duration,
}

impl Request {
    pub(super) fn new(method: Method, key: &Key) -> Request {
        let key = key.clone();
        Request { method, key, query: String::new(), headers: Vec::new(), body: Bytes::new(), patience: SILENCE }
    }

    pub(super) fn query(mut self, name: &str, value: &str) -> Request {
        let mark = if self.query.is_empty() { '?' } else { '&' };
        self.query += &format!("{mark}{name}={}", utf8_percent_encode(value, RESERVED));
        self
    }

    pub(super) fn header(mut self, name: &str, value: impl Into<String>) -> Request {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub(super) fn body(self, body: impl Into<Bytes>) -> Request {
        let body = body.into();
        let size = body.len() as u64;
        Request { body, ..self }.header("content-length", size.to_string()).moving(size)
    }

    /// Says that the store cannot answer before this many bytes have moved.
    pub(super) fn moving(self, size: u64) -> Request {
        Request { patience: SILENCE + Duration::from_secs(size / SLOWEST), ..self }
    }
}

pub(super) struct Answer {
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Answer {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn needed_header(&self, name: &str) -> Result<&str, Failure> {
        self.header(name).ok_or_else(|| Failure::unusable(format!("the store's answer has no {name}")))
    }

    pub(super) fn xml<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        let not_s3 = |_| Failure::unusable("the answer is not that of an S3 server: check AWS_ENDPOINT_URL");
        quick_xml::de::from_reader(&self.body[..]).map_err(not_s3)
    }
}
