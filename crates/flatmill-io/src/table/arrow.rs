//! Reads Arrow IPC files and streams.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::{Block, root_as_footer};
use arrow_schema::SchemaRef;
use flatmill_core::file::SharedFile;

use super::prefetch::{Decoder, SendBatch};
use crate::guard::damaged;

const END_OF_STREAM: [u8; 8] = [0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0];
const JOINED: &str = "it is several Arrow files or streams that are joined; give each as an input";

pub(super) fn open(mut file: SharedFile, head: &[u8]) -> io::Result<(SchemaRef, Decoder)> {
    if head.starts_with(b"ARROW1") {
        check_footer(&file)?;
        let mut reader = FileReader::try_new_buffered(file, None).map_err(damaged)?;
        return Ok((reader.schema(), Box::new(move |send| send_all(&mut reader, send).map(|_| Vec::new()))));
    }
    // A stream that is cut between two batches would otherwise pass for whole.
    if last_bytes(&file)? != END_OF_STREAM {
        return Err(damaged("the mark that ends an Arrow stream is missing"));
    }
    file.rewind()?;
    let mut reader = StreamReader::try_new(BufReader::new(file), None).map_err(damaged)?;
    let schema = reader.schema();
    let decoder: Decoder = Box::new(move |send| {
        let has_more = send_all(&mut reader, send)? && reader.get_mut().read(&mut [0])? > 0;
        if has_more { Err(io::Error::other(JOINED)) } else { Ok(Vec::new()) }
    });
    Ok((schema, decoder))
}

/// Says whether all the batches were wanted.
fn send_all(reader: &mut impl RecordBatchReader, send: SendBatch<'_>) -> io::Result<bool> {
    for batch in reader {
        if !send(batch.map_err(damaged)?) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn last_bytes<const N: usize>(mut file: &SharedFile) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::End(-(N as i64)))
        .and_then(|_| file.read_exact(&mut bytes))
        .map_err(|_| damaged("it is too short"))?;
    Ok(bytes)
}

/// The batches that a file's footer lists must reach up to that footer, and no further.
fn check_footer(mut file: &SharedFile) -> io::Result<()> {
    let [a, b, c, d, mark @ ..] = last_bytes::<10>(file)?;
    let length = u64::from(u32::from_le_bytes([a, b, c, d]));
    let start = file.size()?.checked_sub(length + 10).filter(|_| &mark == b"ARROW1");
    let start = start.ok_or_else(|| damaged("its footer is missing"))?;
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(length).read_to_end(&mut bytes)?;
    let footer = root_as_footer(&bytes).map_err(|_| damaged("its footer cannot be read"))?;
    let end = |block: &Block| {
        let parts = [block.offset(), block.metaDataLength().into(), block.bodyLength()];
        parts.into_iter().fold(0, |sum: u64, part| sum.saturating_add(part as u64))
    };
    let blocks = footer.recordBatches().into_iter().chain(footer.dictionaries()).flatten();
    // Only the mark that ends the stream, and padding, stand between the last batch and the footer.
    match blocks.map(end).max().map(|end| start.checked_sub(end)) {
        Some(None) => Err(damaged("a batch lies past its end")),
        Some(Some(gap)) if gap > 128 => Err(io::Error::other(format!("it is damaged, or {JOINED}"))),
        _ => Ok(()),
    }
}
