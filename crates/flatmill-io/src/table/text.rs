//! Shows a table file as text, for a person to look at.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use flatmill_core::file::SharedFile;
use flatmill_core::format::table::value_reader;
use flatmill_core::job::InputFormat;

use super::open::open_typed;
use super::prefetch::{Decoder, Prefetch, SendBatch};
use super::workbook::read_lines;

const CHUNK_BYTES: usize = 64 << 10;

/// Each row is the line that messages name for it, with a tab between its cells. `sheet` is the exact name of the sheet
/// to show, if the file is a workbook.
pub fn table_text(file: SharedFile, format: InputFormat, sheet: String) -> io::Result<impl Read + Send> {
    let decoder: Decoder = if format == InputFormat::Xlsx {
        Box::new(move |send| {
            let mut lines = LineSender { text: String::new(), send };
            let outcome = read_lines(&file, &sheet, &mut |cells| lines.add(cells));
            lines.flush();
            outcome.map(|()| Vec::new())
        })
    } else {
        let (_, decode) = open_typed(&file, format)?;
        Box::new(move |send| {
            let mut lines = LineSender { text: String::new(), send };
            decode(&mut |batch| lines.add_batch(&batch) && lines.flush())
        })
    };
    Ok(TextReader { chunks: Prefetch::start(decoder)?, chunk: Cursor::default() })
}

/// Sends text in chunks, each as a batch of one value.
struct LineSender<'s> {
    text: String,
    send: SendBatch<'s>,
}

/// Each method says whether more is wanted.
impl LineSender<'_> {
    fn add(&mut self, cells: &[String]) -> bool {
        for (index, cell) in cells.iter().enumerate() {
            self.text.extend((index > 0).then_some('\t'));
            self.text.extend(cell.chars().map(|c| if matches!(c, '\t' | '\r' | '\n') { ' ' } else { c }));
        }
        self.text.push('\n');
        self.text.len() < CHUNK_BYTES || self.flush()
    }

    fn add_batch(&mut self, batch: &RecordBatch) -> bool {
        let columns = batch.schema_ref().fields().iter().zip(batch.columns());
        let readers: Vec<_> = columns.map(|(field, column)| value_reader(field, column)).collect();
        (0..batch.num_rows()).all(|row| {
            let cells = readers.iter().map(|read| {
                let Some(read) = read else { return "…".into() };
                let mut text = Vec::new();
                read(row).spell(&mut text);
                String::from_utf8_lossy(&text).into_owned()
            });
            self.add(&cells.collect::<Vec<_>>())
        })
    }

    fn flush(&mut self) -> bool {
        let chunk: ArrayRef = Arc::new(StringArray::from(vec![std::mem::take(&mut self.text)]));
        (self.send)(RecordBatch::try_from_iter([("text", chunk)]).expect("one column is a batch"))
    }
}

struct TextReader {
    chunks: Prefetch,
    chunk: Cursor<Vec<u8>>,
}

impl Read for TextReader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.chunk.read(into)?;
            if count > 0 || into.is_empty() {
                return Ok(count);
            }
            let Some(chunk) = self.chunks.next().transpose()? else { return Ok(0) };
            self.chunk = Cursor::new(chunk.column(0).as_string::<i32>().value(0).into());
        }
    }
}
