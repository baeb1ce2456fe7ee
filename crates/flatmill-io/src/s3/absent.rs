//! What a build without the `s3` feature does in place of connecting.

use flatmill_core::error::{Error, Result};

use crate::remote::Expand;
use crate::store::{Context, Location};

pub fn split_url<'u>(_: &'u str, _: Expand<'_>, _: &Context<'_>) -> Result<(Location, &'u str)> {
    Err(Error::invalid("s3:// URLs need a build with the `s3` feature"))
}

pub fn abort_uploads() {}
