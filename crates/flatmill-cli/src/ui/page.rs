//! The built page, which is part of the binary.

use std::borrow::Cow;
use std::path::Path;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

const FILES: [(&str, &str, &str, &[u8]); 3] = [
    ("/", "index.html", "text/html; charset=utf-8", include_bytes!("../../page/index.html")),
    ("/page.js", "page.js", "text/javascript; charset=utf-8", include_bytes!("../../page/page.js")),
    ("/page.css", "page.css", "text/css; charset=utf-8", include_bytes!("../../page/page.css")),
];

pub fn router() -> Router {
    FILES.into_iter().fold(Router::new(), |router, (path, name, kind, built)| {
        let serve =
            move || async move { ([(CONTENT_TYPE, kind)], rebuilt(name).map_or(Cow::Borrowed(built), Cow::Owned)) };
        router.route(path, get(serve))
    })
}

/// A debug build takes the page from the folder that `FLATMILL_PAGE` names, so that it can change without cargo.
fn rebuilt(name: &str) -> Option<Vec<u8>> {
    let folder = std::env::var_os("FLATMILL_PAGE").filter(|_| cfg!(debug_assertions))?;
    std::fs::read(Path::new(&folder).join(name)).ok()
}
