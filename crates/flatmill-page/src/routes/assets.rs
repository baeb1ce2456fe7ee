//! The built page, which is part of the binary.

use std::borrow::Cow;
use std::path::Path;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

struct Asset {
    route: &'static str,
    file_name: &'static str,
    content_type: &'static str,
    bytes: &'static [u8],
}

const ASSETS: [Asset; 3] = [
    Asset {
        route: "/",
        file_name: "index.html",
        content_type: "text/html; charset=utf-8",
        bytes: include_bytes!("../../page/index.html"),
    },
    Asset {
        route: "/page.js",
        file_name: "page.js",
        content_type: "text/javascript; charset=utf-8",
        bytes: include_bytes!("../../page/page.js"),
    },
    Asset {
        route: "/page.css",
        file_name: "page.css",
        content_type: "text/css; charset=utf-8",
        bytes: include_bytes!("../../page/page.css"),
    },
];

pub(super) fn router() -> Router {
    let mut router = Router::new();
    for Asset { route, file_name, content_type, bytes } in ASSETS {
        let serve = move || async move {
            let body = rebuilt(file_name).map_or(Cow::Borrowed(bytes), Cow::Owned);
            ([(CONTENT_TYPE, content_type)], body)
        };
        router = router.route(route, get(serve));
    }
    router
}

/// A debug build takes the page from the folder that `FLATMILL_PAGE` names, so that it can change without cargo.
fn rebuilt(name: &str) -> Option<Vec<u8>> {
    let folder = std::env::var_os("FLATMILL_PAGE").filter(|_| cfg!(debug_assertions))?;
    std::fs::read(Path::new(&folder).join(name)).ok()
}
