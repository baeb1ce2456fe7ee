//! Lists a folder, page by page. A folder is there for as long as some key begins with its name and a slash.

use std::io;

use percent_encoding::percent_decode_str;
use reqwest::Method;
use serde::Deserialize;

use super::client::Client;
use super::failure::Failure;
use super::key::Key;
use super::request::Request;
use crate::context::Context;
use crate::store::{Found, Listed};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    is_truncated: bool,
    next_continuation_token: Option<String>,
    encoding_type: Option<String>,
    #[serde(default)]
    contents: Vec<PageObject>,
    #[serde(default)]
    common_prefixes: Vec<PageFolder>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct PageObject {
    key: String,
    size: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct PageFolder {
    prefix: String,
}

/// Keys are asked for in URL encoding, since XML cannot hold every character.
fn request(folder: &Key, start: &str) -> Request {
    // MinIO refuses a prefix that ends in the part `.` or `..`.
    let start = start.trim_end_matches('.');
    Request::new(Method::GET, &folder.root())
        .query("list-type", "2")
        .query("delimiter", "/")
        .query("encoding-type", "url")
        .query("prefix", &folder.join(start).name)
}

pub(super) fn is_folder(client: &Client, key: &Key) -> Result<bool, Failure> {
    let page: Page = client.send(request(key, "").query("max-keys", "1"))?.xml()?;
    Ok(key.name.is_empty() || !page.contents.is_empty() || !page.common_prefixes.is_empty())
}

/// What is in the folder, or at least what has a name that begins with `start`.
pub(super) fn list(client: &Client, folder: &Key, start: &str, context: &Context<'_>) -> io::Result<Vec<Listed>> {
    let mut listed = Vec::new();
    let mut token: Option<String> = None;
    for number in 1.. {
        context.check_transfer()?;
        let failed = |failure: Failure| match number {
            1 => failure,
            _ => failure.during(&format!("page {number} of its listing failed")),
        };
        let request =
            token.iter().fold(request(folder, start), |first, token| first.query("continuation-token", token));
        let page: Page = client.send(request).and_then(|answer| answer.xml()).map_err(failed)?;
        page.add_to(&mut listed, &folder.join("").name).map_err(failed)?;
        if !page.is_truncated {
            break;
        }
        let next = page.next_continuation_token.filter(|next| Some(next) != token.as_ref());
        token =
            Some(next.ok_or_else(|| failed(Failure::unusable("the store does not say where the listing goes on")))?);
    }
    Ok(listed)
}

impl Page {
    /// `folder` is what all its keys begin with.
    fn add_to(&self, listed: &mut Vec<Listed>, folder: &str) -> Result<(), Failure> {
        for PageObject { key, size } in &self.contents {
            let name = self.name_of(key, folder)?;
            // Some tools make an empty object of a folder's own name, to keep it while it is empty.
            if !name.is_empty() || *size > 0 {
                listed.push(Listed { name: name.into(), found: Some(Found::File(Some(*size))) });
            }
        }
        for PageFolder { prefix } in &self.common_prefixes {
            let name = self.name_of(prefix, folder)?;
            listed.push(Listed { name: name.trim_end_matches('/').into(), found: Some(Found::Folder) });
        }
        Ok(())
    }

    fn name_of(&self, listed: &str, folder: &str) -> Result<String, Failure> {
        let key = match self.encoding_type.as_deref() {
            Some("url") => percent_decode_str(&listed.replace('+', " ")).decode_utf8().ok().map(String::from),
            _ => Some(listed.into()),
        };
        let name = key.as_ref().and_then(|key| key.strip_prefix(folder)).map(String::from);
        name.ok_or_else(|| Failure::unusable("the store lists a key that is not UTF-8, or not in the folder"))
    }
}
