//! Paths that lead to an FTP or SFTP server, or to a bucket.

use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::url::has_scheme;
use flatmill_io::remote::{self, Login};
use flatmill_io::s3;
use flatmill_io::store::{Context, Location};

use super::variables::expand;

/// The server or bucket that `written` names, if any, and the path on it, which is still to [`decode`].
/// A URL is taken apart before its `${NAME}`s are read, so that a value may hold any character.
pub(super) fn split(folder: &Path, written: &Path, context: &Context<'_>) -> Result<Option<(Location, String)>> {
    let Some(written) = written.to_str() else { return Ok(None) };
    // Only a variable at the very start may hold a URL.
    let end = written.find('}').filter(|_| written.starts_with("${"));
    let url = match end.map(|end| written.split_at(end + 1)) {
        Some((variable, rest)) => format!("{}{rest}", expand(Path::new(variable))?.display()),
        None => written.into(),
    };
    if has_scheme(&url, "s3") {
        let (bucket, key) = s3::split_url(&url, &value, context)?;
        return Ok(Some((bucket, key.into())));
    }
    let parsed = remote::is_url(&url).then(|| Login::parse(&url, folder, &value)).transpose()?;
    Ok(parsed.map(|(login, path)| (Location::new(context.server(login), ""), path.into())))
}

pub(super) fn decode(text: &str) -> Result<String> {
    remote::decode(text, &value)
}

fn value(variable: &str) -> Result<String> {
    let value = expand(Path::new(variable))?.into_os_string().into_string();
    value.map_err(|_| Error::invalid("a URL uses an environment variable whose value is not UTF-8"))
}
