//! The sink for outputs that are files or pipes.

use std::io;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{Compression, OutputFormat};
use flatmill_core::pool::Pool;
use flatmill_core::sink::text::{TextTable, TextWriter};
use flatmill_core::sink::{OutputTable, Settled, Sink};
use flatmill_io::arrow::{self, ArrowWriter};
use flatmill_io::file::{Compression as Packing, Compressor};
use flatmill_io::parquet::{self, ParquetWriter};
use flatmill_io::xlsx::XlsxWriter;

use super::source::SourceWriter;
use super::{Output, format};
use crate::place::{Place, Ready, Target};

enum Writer {
    Text(Box<TextWriter<Compressor<Target>>>),
    Source(Box<SourceWriter<Compressor<Target>>>),
    Parquet(Box<ParquetWriter<Target>>),
    Arrow(Box<ArrowWriter<Target>>),
    Xlsx(Box<XlsxWriter<Target>>),
}

struct FileSink {
    place: Place,
    replace: bool,
    close: bool,
    writer: Option<Writer>,
    finished: Option<Ready>,
}

/// With `close`, the sink holds nothing open once it is finished.
pub fn open(output: &Output, place: &Place, tables: &[OutputTable], pool: &Pool, close: bool) -> Result<Box<dyn Sink>> {
    let mut target = place.create().map_err(|error| Error::writing(place, error))?;
    if output.plan.holds_back && place.is_stream() {
        target = target.held_back().map_err(Error::spooling)?;
    }
    let writer = start(output, place, target, tables, pool).map_err(|error| Error::writing(place, error))?;
    let replace = !output.plan.job.resubmit;
    Ok(Box::new(FileSink { place: place.clone(), replace, close, writer: Some(writer), finished: None }))
}

fn start(output: &Output, place: &Place, target: Target, tables: &[OutputTable], pool: &Pool) -> io::Result<Writer> {
    let (settings, schema) = (&output.plan.job.output, tables[0].schema.clone());
    let compression = format::compression(settings, place, output.format);
    match output.format {
        OutputFormat::Xlsx => {
            XlsxWriter::new(target, tables, settings.header.unwrap_or(true)).map(Box::new).map(Writer::Xlsx)
        }
        OutputFormat::Parquet => {
            let codec = match compression {
                Some(Compression::None) => parquet::Codec::None,
                Some(Compression::Gzip) => parquet::Codec::Gzip,
                Some(Compression::Zstd) => parquet::Codec::Zstd,
                _ => parquet::Codec::Snappy,
            };
            ParquetWriter::new(target, schema, codec, pool.clone()).map(Box::new).map(Writer::Parquet)
        }
        OutputFormat::Arrow => {
            let codec = match compression {
                Some(Compression::Lz4) => arrow::Codec::Lz4,
                Some(Compression::Zstd) => arrow::Codec::Zstd,
                _ => arrow::Codec::None,
            };
            ArrowWriter::new(target, schema, codec).map(Box::new).map(Writer::Arrow)
        }
        _ => {
            let packing = match compression {
                Some(Compression::Gzip) => Packing::Gzip,
                Some(Compression::Zstd) => Packing::Zstd,
                _ => Packing::None,
            };
            let out = Compressor::new(target, packing)?;
            if output.format == OutputFormat::Source {
                return Ok(Writer::Source(Box::new(SourceWriter::new(out))));
            }
            let options = output.text_options();
            let heading = TextTable::new(&schema, &options, None).heading();
            TextWriter::new(out, options.format, &heading).map(Box::new).map(Writer::Text)
        }
    }
}

impl Writer {
    fn write(&mut self, settled: &Settled) -> io::Result<()> {
        let mut batches = settled.batches.iter().enumerate().filter(|(_, batch)| batch.num_rows() > 0);
        match self {
            Writer::Text(writer) => settled.rendered.iter().try_for_each(|rows| writer.write(rows)),
            Writer::Source(writer) => writer.write(settled),
            Writer::Parquet(writer) => batches.try_for_each(|(_, batch)| writer.write(batch)),
            Writer::Arrow(writer) => batches.try_for_each(|(_, batch)| writer.write(batch)),
            Writer::Xlsx(writer) => batches.try_for_each(|(table, batch)| writer.write(table, batch)),
        }
    }

    fn finish(self, close: bool) -> io::Result<Ready> {
        let mut target = match self {
            Writer::Text(writer) => writer.finish()?.finish(),
            Writer::Source(writer) => writer.finish()?.finish(),
            Writer::Parquet(writer) => writer.finish(),
            Writer::Arrow(writer) => writer.finish(),
            Writer::Xlsx(writer) => writer.finish(),
        }?;
        if close { target.close() } else { target.sync().map(|()| Ready::Open(target)) }
    }
}

impl Sink for FileSink {
    fn write(&mut self, settled: &Settled) -> Result<()> {
        self.writer
            .iter_mut()
            .try_for_each(|writer| writer.write(settled))
            .map_err(|error| Error::writing(&self.place, error))
    }

    fn finish(&mut self) -> Result<()> {
        let finished = self.writer.take().map(|writer| writer.finish(self.close)).transpose();
        self.finished = finished.map_err(|error| Error::writing(&self.place, error))?;
        Ok(())
    }

    fn publish(self: Box<Self>) -> Result<()> {
        let Some(ready) = self.finished else { return Ok(()) };
        ready.publish(&self.place, self.replace).map_err(|error| Error::writing(&self.place, error))
    }
}
