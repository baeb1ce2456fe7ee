//! Copies an object inside the store.
//!
//! Even a small one is copied in parts, since only such a copy can be completed on a condition, or be aborted.

use std::sync::Arc;

use super::client::Client;
use super::failure::{Cause, Failure};
use super::key::Key;
use super::multipart::{MOST_PARTS, Multipart};
use super::object::Object;
use super::request::Request;

const SMALLEST_PART: u64 = 64 << 20;

/// A copy that has only to be completed. It fails if the original is replaced meanwhile.
pub(super) fn prepare_copy(client: &Arc<Client>, original: &Object, to: &Key) -> Result<Multipart, Failure> {
    let is_unchanged = || original.version.is_at(client, &original.key);
    match copy_parts(client, original, to, Some(&original.version.etag)) {
        // For an object of one small part, SeaweedFS compares with another ETag than the one that it gives out.
        Err(unmet) if unmet.cause == Cause::Unmet && is_unchanged()? => {
            let copy = copy_parts(client, original, to, None)?;
            if is_unchanged()? { Ok(copy) } else { Err(unmet) }
        }
        outcome => outcome,
    }
}

/// With an `etag`, each part is copied on the condition that the original has it.
fn copy_parts(client: &Arc<Client>, original: &Object, to: &Key, etag: Option<&str>) -> Result<Multipart, Failure> {
    let mut copy = Multipart::begin(client, to, &original.inherited)?;
    if original.size == 0 {
        copy.add_part(|request| request.body(""), ())?;
    }
    let part_size = SMALLEST_PART.max(original.size.div_ceil(MOST_PARTS as u64));
    for start in (0..original.size.div_ceil(part_size)).map(|index| index * part_size) {
        let end = original.size.min(start + part_size);
        let fill = |request: Request| {
            let request = request
                .body("")
                .moving(end - start)
                .header("x-amz-copy-source", format!("{}/{}", original.key.bucket, original.key.encoded_name()));
            let request =
                etag.iter().fold(request, |request, etag| request.header("x-amz-copy-source-if-match", *etag));
            // Amazon refuses a range of a small object.
            match original.size > part_size {
                true => request.header("x-amz-copy-source-range", format!("bytes={start}-{}", end - 1)),
                false => request,
            }
        };
        copy.add_part(fill, ())?;
    }
    copy.wait_for_parts()?;
    Ok(copy)
}
