//! The Arrow IPC file format, also known as Feather version 2.

use std::io::{self, Write};

use arrow_array::RecordBatch;
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions};
use arrow_schema::{ArrowError, SchemaRef};

/// How the buffers of an Arrow file are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    None,
    Lz4,
    Zstd,
}

/// Writes batches as one Arrow file, which is whole only after [`ArrowWriter::finish`].
pub struct ArrowWriter<W: Write>(FileWriter<W>);

impl<W: Write> ArrowWriter<W> {
    pub fn new(out: W, schema: SchemaRef, codec: Codec) -> io::Result<Self> {
        let compression = match codec {
            Codec::None => None,
            Codec::Lz4 => Some(CompressionType::LZ4_FRAME),
            Codec::Zstd => Some(CompressionType::ZSTD),
        };
        let options = IpcWriteOptions::default().try_with_compression(compression).map_err(io_error)?;
        FileWriter::try_new_with_options(out, &schema, options).map(ArrowWriter).map_err(io_error)
    }

    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        self.0.write(batch).map_err(io_error)
    }

    /// Writes the footer and flushes.
    pub fn finish(self) -> io::Result<W> {
        self.0.into_inner().map_err(io_error)
    }
}

/// Unwraps an I/O error, since callers tell a closed pipe from a full disk by its kind.
fn io_error(error: ArrowError) -> io::Error {
    match error {
        ArrowError::IoError(_, error) => error,
        other => io::Error::other(other),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;
    use std::sync::Arc;

    use arrow_array::{ArrayRef, StringArray};
    use arrow_ipc::reader::FileReader;

    use super::*;

    fn batch() -> RecordBatch {
        let names: StringArray = (0..900).map(|n| (n % 3 > 0).then_some("Müller")).collect();
        RecordBatch::try_from_iter([("name", Arc::new(names) as ArrayRef)]).unwrap().slice(5, 800)
    }

    fn write<W: Write>(out: W, codec: Codec) -> io::Result<W> {
        let mut writer = ArrowWriter::new(out, batch().schema(), codec)?;
        writer.write(&batch())?;
        writer.finish()
    }

    #[test]
    fn every_codec_reads_back() {
        let sizes = [Codec::None, Codec::Lz4, Codec::Zstd].map(|codec| {
            let file = write(Vec::new(), codec).unwrap();
            let read: Result<Vec<_>, _> = FileReader::try_new(Cursor::new(&file), None).unwrap().collect();
            assert_eq!(read.unwrap(), [batch()]);
            file.len()
        });
        assert!(sizes[1] < sizes[0] && sizes[2] < sizes[0]);
    }

    #[test]
    fn an_error_keeps_its_kind_wherever_it_strikes() {
        for room in (0..write(Vec::new(), Codec::None).unwrap().len()).step_by(61) {
            assert_eq!(write(&mut vec![0; room][..], Codec::None).unwrap_err().kind(), io::ErrorKind::WriteZero);
        }
    }
}
