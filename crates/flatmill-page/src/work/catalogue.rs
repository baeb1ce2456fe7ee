//! What the page offers in its lists.

use flatmill_core::encoding::Encoding;
use flatmill_import::Kind;
use serde_json::{Value, json};

pub(crate) fn catalogue() -> Value {
    let layouts = flatmill::layouts().map(|(name, job)| json!({ "name": name, "title": flatmill::layout_title(job) }));
    json!({
        "layouts": Vec::from_iter(layouts),
        "imports": Kind::ALL.map(Kind::name),
        "encodings": Vec::from_iter(Encoding::names()),
    })
}
