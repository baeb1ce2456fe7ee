//! Reads an `s3://` URL. No error quotes it, since a malformed one may hold a secret key.

use flatmill_core::error::{Error, Result};
use flatmill_core::url::UrlParts;

use super::service::Service;
use super::settings::Settings;
use crate::remote::{Expand, decode};
use crate::store::{Context, Location};

/// The bucket of a URL, and its key, on which the caller must call [`decode`].
pub fn split_url<'u>(url: &'u str, expand: Expand<'_>, context: &Context<'_>) -> Result<(Location, &'u str)> {
    let rest = url.split_once("://").map_or("", |(_, rest)| rest);
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    if UrlParts::of(url).is_some_and(|parts| !parts.query.is_empty()) {
        return Err(Error::invalid(
            "an s3:// URL has no options: set AWS_REGION or AWS_ENDPOINT_URL instead, and write `?` in a key as %3F",
        ));
    }
    let bucket = decode(bucket, expand)?;
    if bucket.contains([':', '@']) {
        return Err(Error::invalid(
            "an s3:// URL names no login and no server: set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and \
             AWS_ENDPOINT_URL, and write s3://bucket/key",
        ));
    }
    let is_plain = bucket.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
    if !is_plain || !bucket.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Err(Error::invalid("a bucket's name has only letters, digits, dots and dashes: write s3://bucket/key"));
    }
    let settings = Settings::read(&|name| std::env::var(name).ok().filter(|value| !value.is_empty()))?;
    Ok((Location::new(context.share_connection(Service::new(settings)), bucket), key))
}
