//! Clean data, the reject file and the job, as downloads. Each is made first, so that the page can show a failure.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path as FilePath;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use flatmill_core::error::Error;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::edit::{Operation, edit};
use super::failure::{Answer, Failure};
use super::routes::blocking;
use super::session::{Session, locked};
use super::test::Test;
use super::tree::Step;

/// How the path of each download starts.
pub const DOWNLOADS: &str = "/api/downloads/";
const CHUNK_BYTES: u64 = 256 << 10;
const UNSAFE_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
/// The keys that say where things are or go, and how they are stored there.
const PLACES: [(&str, &[&str]); 3] = [
    ("input", &["path", "move_to", "once"]),
    ("output", &["to", "format", "compression", "table", "mode"]),
    ("rejects", &["to"]),
];

/// A file that waits to be fetched, once.
pub struct Download {
    name: String,
    file: File,
}

#[derive(Deserialize)]
pub struct Wanted {
    format: String,
    record: Option<String>,
}

/// Ends a run when the browser stops waiting for it.
#[derive(Default)]
struct Waiting(Arc<AtomicBool>);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub async fn clean(
    State(session): State<Arc<Session>>,
    Path(id): Path<u64>,
    Json(Wanted { format, record }): Json<Wanted>,
) -> Answer<Json<Value>> {
    let test = session.test(id)?;
    if test.outcome().is_none_or(|outcome| outcome.stop.is_some()) {
        return Err(Failure::refused("only a test that has finished has clean data"));
    }
    if !["csv", "xlsx", "parquet"].contains(&format.as_str()) {
        return Err(Failure::refused("`format` is csv, xlsx or parquet"));
    }
    let (record, tables) = (record.filter(|name| !name.is_empty()), &test.plan.outputs);
    let is_table = |name: &String| tables.iter().any(|table| *table.name == **name);
    if !record.as_ref().map_or(tables.len() == 1 || format == "xlsx", is_table) {
        let names: Vec<_> = tables.iter().map(|table| &*table.name).collect();
        return Err(Failure::refused(format!("`record` is one of {}", names.join(", "))));
    }
    let (record, waiting) = (record.filter(|_| tables.len() > 1), Waiting::default());
    let stem = FilePath::new(&test.file.name).file_stem().unwrap_or_default().to_string_lossy();
    let name = format!("{stem}-{}.{format}", record.as_deref().unwrap_or("clean"));
    let cancel = waiting.0.clone();
    blocking(move || Ok(Json(offer(&session, name, run(&session, &test, &format, record, &cancel)?)))).await
}

/// Runs a test's job again, as `flatmill run` would, but from the test's file to the session's folder.
fn run(session: &Session, test: &Test, format: &str, record: Option<String>, cancel: &AtomicBool) -> Answer<File> {
    let paths = PLACES.iter().flat_map(|(table, keys)| keys.iter().map(move |key| [*table, *key]));
    let removals = paths.map(|path| Operation::Remove { path: path.map(|key| Step::Key(key.into())).into() });
    let mut job = flatmill::Job::parse(&edit(&test.toml, removals)?).map_err(Failure::refused)?;
    if let Some(name) = record {
        job = job.with_records([name]).map_err(Failure::refused)?;
    }
    let folder = tempfile::tempdir_in(&session.folder).map_err(Error::spooling)?;
    let output = folder.path().join("clean");
    let mut run = job.run().output(&output).format(format).rejects(folder.path().join("rejects")).cancel_on(cancel);
    for entry in test.file.entries(Arc::default())? {
        let entry = entry?;
        run = run.reader(&entry.name, entry.reader);
    }
    run.execute().map_err(Failure::refused)?;
    Ok(File::open(output).map_err(Error::spooling)?)
}

pub async fn rejects(State(session): State<Arc<Session>>, Path(id): Path<u64>) -> Answer<Json<Value>> {
    let test = session.test(id)?;
    if test.outcome().is_none_or(|outcome| outcome.report.rejected == 0) {
        return Err(Failure::missing("this test has no reject file"));
    }
    let name = if test.file.twin()?.is_some() { format!("rejected-{}", test.file.name) } else { "rejected.txt".into() };
    Ok(Json(offer(&session, name, test.rejects.reopen().map_err(Error::spooling)?)))
}

#[derive(Deserialize)]
pub struct Job {
    toml: String,
}

pub fn job(session: &Session, Job { toml }: Job) -> Answer<Value> {
    let saved = locked(&session.saved);
    let name = saved.path().and_then(FilePath::file_name).map_or("job.toml".into(), |name| name.to_string_lossy());
    let mut file = tempfile::tempfile_in(&session.folder).map_err(Error::spooling)?;
    file.write_all(saved.passwords.restore(&toml).as_bytes()).and_then(|()| file.rewind()).map_err(Error::spooling)?;
    Ok(offer(session, name.into(), file))
}

fn offer(session: &Session, name: String, file: File) -> Value {
    let id = session.new_id();
    locked(&session.downloads).insert(id, Download { name, file });
    json!({ "url": format!("{DOWNLOADS}{id}") })
}

pub async fn fetch(State(session): State<Arc<Session>>, Path(id): Path<u64>) -> Answer<Response> {
    let Download { name, file } = locked(&session.downloads)
        .remove(&id)
        .ok_or_else(|| Failure::missing("ask the page for this download again"))?;
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&name, UNSAFE_IN_A_NAME))),
        (CONTENT_LENGTH, file.metadata().map_err(Error::spooling)?.len().to_string()),
    ];
    let chunks = std::iter::from_fn(move || {
        let mut chunk = Vec::new();
        let read: io::Result<_> = tokio::task::block_in_place(|| (&file).take(CHUNK_BYTES).read_to_end(&mut chunk));
        read.map(|count| (count > 0).then_some(chunk)).transpose()
    });
    Ok((headers, Body::from_stream(futures_util::stream::iter(chunks))).into_response())
}
