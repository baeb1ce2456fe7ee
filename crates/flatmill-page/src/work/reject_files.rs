//! Tells an uploaded reject file by the reasons that come with it, or that lie beside the job.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flatmill_core::error::{Error, Result};
use serde_json::Value;

use super::input_file::{FileKind, FileText, InputFile, REASONS, Upload, reasons_of};

/// A reasons file is told by the start of its first line, of which this much is read.
const FIRST_LINE_BYTES: u64 = 1 << 20;

/// `upload`, as a reject file with its reasons if it is one. `folder` takes temporary files.
pub(crate) fn recognise(upload: InputFile, job_folder: &Path, folder: &Path) -> Result<InputFile> {
    if let Some(unpacked) = unpack_download(&upload, folder)? {
        return Ok(unpacked);
    }
    let namesake = job_folder.join(&upload.name);
    let reasons = reasons_of(&namesake);
    if !reasons.is_file() || !File::open(&reasons).is_ok_and(are_reasons) {
        return Ok(upload);
    }
    // Another night's reject file may have the same name, and these reasons would not be its own.
    let is_that_file = have_same_bytes(upload.path(), &namesake).unwrap_or(false);
    upload.copy(upload.id, FileKind::Rejects, is_that_file.then_some(&reasons), folder)
}

/// Takes apart an archive that holds a reject file and its reasons, as the page's own download does.
fn unpack_download(upload: &InputFile, folder: &Path) -> Result<Option<InputFile>> {
    // A damaged archive is an input like any other, whose reading says what is wrong.
    let Ok(texts) = upload.texts() else { return Ok(None) };
    let names: Vec<_> = texts.map_while(|text| Some(text.ok()?.name)).collect();
    let with_reasons = |name: &&String| {
        let reasons = format!("{name}{REASONS}");
        names.contains(&reasons) && upload.text(Some(&reasons)).is_ok_and(|text| are_reasons(text.reader))
    };
    let Some(name) = names.iter().find(with_reasons) else { return Ok(None) };
    if names.len() > 2 {
        let advice = "unpack it, and drop each reject file together with its reasons";
        return Err(Error::invalid(format!(
            "{} holds more than one reject file and its reasons; {advice}",
            upload.name
        )));
    }
    let unpacked = Upload::new(name.rsplit('/').next().unwrap_or(name), folder)?;
    for (name, path) in
        [(name.clone(), unpacked.path.clone()), (format!("{name}{REASONS}"), reasons_of(&unpacked.path))]
    {
        let FileText { mut reader, .. } = upload.text(Some(&name))?;
        File::create(path)
            .and_then(|mut file| io::copy(&mut reader, &mut file))
            .map_err(|cause| upload.failure(cause))?;
    }
    unpacked.finish(upload.id, FileKind::Rejects).map(Some)
}

/// An output in JSON Lines may be named like a reasons file.
fn are_reasons(text: impl Read) -> bool {
    let first = BufReader::new(text.take(FIRST_LINE_BYTES)).lines().next().and_then(io::Result::ok).unwrap_or_default();
    match serde_json::from_str::<Value>(first.trim_start_matches('\u{FEFF}')) {
        Ok(line) => {
            ["file", "line", "error", "message"].iter().all(|key| line.get(key).is_some())
                || line["run"]["state"].is_string()
        }
        // The last line lists records, and may be very long.
        Err(_) => first.starts_with("{\"file\":") && first.contains("\"format\":2"),
    }
}

fn have_same_bytes(a: &Path, b: &Path) -> io::Result<bool> {
    if !b.is_file() || a.metadata()?.len() != b.metadata()?.len() {
        return Ok(false);
    }
    let bytes = |path| File::open(path).map(|file| BufReader::new(file).bytes().map_while(io::Result::ok));
    Ok(bytes(a)?.eq(bytes(b)?))
}
