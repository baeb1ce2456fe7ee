//! The sink for outputs that are files or pipes.

use std::fs;
use std::io::{self, Read};

use arrow_array::RecordBatch;
use flatmill_core::error::{Error, Result};
use flatmill_core::file::has_pgp_extension;
use flatmill_core::job::{Compression, OutputFormat};
use flatmill_core::pool::Pool;
use flatmill_core::sink::text::{TextTable, TextWriter};
use flatmill_core::sink::{OutputTable, Settled};
use flatmill_core::write::LayoutFile;
use flatmill_io::arrow::{self, ArrowWriter};
use flatmill_io::file::{Compression as FileCompression, Compressor};
use flatmill_io::parquet::{self, ParquetWriter};
use flatmill_io::pgp::Audience;
use flatmill_io::store::{Context, Found, Location, Staging};
use flatmill_io::xlsx::{RowPlace, XlsxWriter};

use super::format;
use super::settings::Output;
use super::source::SourceWriter;
use crate::endpoint::{Endpoint, EndpointWriter, Naming, numbered};

enum FormatWriter {
    Text(Box<TextWriter<Compressor<EndpointWriter>>>),
    Source(Box<SourceWriter<Compressor<EndpointWriter>>>),
    Layout(Box<LayoutFile<Compressor<EndpointWriter>>>),
    Parquet(Box<ParquetWriter<EndpointWriter>>),
    Arrow(Box<ArrowWriter<EndpointWriter>>),
    Xlsx(Box<XlsxWriter<EndpointWriter>>),
}

pub(super) struct FileSink<'r> {
    pub endpoint: Endpoint,
    pub naming: Naming,
    /// How many of the run's outputs were finished before this one began.
    pub already_waiting: usize,
    context: &'r Context<'r>,
    writer: Option<FormatWriter>,
    ended: Option<EndpointWriter>,
}

impl<'r> FileSink<'r> {
    pub(super) fn open(
        output: &Output,
        endpoint: &Endpoint,
        tables: &[OutputTable],
        naming: Naming,
        pool: &Pool,
        context: &'r Context<'r>,
    ) -> Result<FileSink<'r>> {
        let mut target =
            endpoint.create(Audience::Recipients, context).map_err(|error| endpoint.cannot_write(error))?;
        if output.plan.holds_back && endpoint.is_stream() {
            target = target.held_back();
        }
        let writer = start(output, endpoint, target, tables, pool).map_err(|error| endpoint.cannot_write(error))?;
        Ok(FileSink {
            endpoint: endpoint.clone(),
            naming,
            already_waiting: 0,
            context,
            writer: Some(writer),
            ended: None,
        })
    }

    /// Whether publishing it would replace a file that holds something.
    pub(super) fn replaces_something(&self) -> Result<bool> {
        let Some(file) = self.endpoint.file().filter(|_| self.naming == Naming::Exact) else { return Ok(false) };
        let found = file.find().map_err(|error| self.endpoint.cannot_write(error))?;
        Ok(matches!(found, Some(Found::File(size)) if size != Some(0)))
    }

    /// Whether the file that it would replace is just what a run with no row writes.
    pub(super) fn older_has_no_row(&self, output: &Output, tables: &[OutputTable], pool: &Pool) -> bool {
        let compare = |older: &Location| -> io::Result<bool> {
            let folder = tempfile::tempdir()?;
            let empty = folder.path().join("empty");
            start(
                output,
                &self.endpoint,
                Endpoint::local(&empty).create(Audience::Recipients, self.context)?,
                tables,
                pool,
            )?
            .finish(self.context)?
            .deliver(self.context)?;
            let empty = fs::read(empty)?;
            let mut found = Vec::new();
            if older.find()? != Some(Found::File(Some(empty.len() as u64))) {
                return Ok(false);
            }
            older.open(self.context)?.read_to_end(&mut found).map(|_| found == empty)
        };
        self.endpoint.exists() && self.endpoint.file().is_some_and(|older| compare(older).unwrap_or(false))
    }

    pub(super) fn write(&mut self, settled: &Settled) -> Result<()> {
        self.with_writer(|writer| writer.write(settled))
    }

    /// Takes some whole rows, for a text format.
    pub(super) fn write_text(&mut self, rows: &[u8]) -> Result<()> {
        self.with_writer(|writer| writer.write_text(rows))
    }

    /// Takes some rows of its only table, for a format that is written from columns.
    pub(super) fn write_batch(&mut self, batch: &RecordBatch) -> Result<()> {
        self.with_writer(|writer| writer.write_batch(0, batch))
    }

    fn with_writer(&mut self, write: impl FnMut(&mut FormatWriter) -> io::Result<()>) -> Result<()> {
        self.writer.iter_mut().try_for_each(write).map_err(|error| self.endpoint.cannot_write(error))
    }

    /// Writes the file's last bytes, and lets go of the memory that its format needed.
    pub(super) fn end(&mut self) -> Result<()> {
        let Some(writer) = self.writer.take() else { return Ok(()) };
        self.ended = Some(writer.finish(self.context).map_err(|error| self.endpoint.cannot_write(error))?);
        Ok(())
    }

    /// Ends and syncs the file, without showing it to anyone.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.end()?;
        let finish = |target: &mut EndpointWriter| target.finish_to_wait(self.already_waiting, self.context);
        self.ended.iter_mut().try_for_each(finish).map_err(|error| self.endpoint.cannot_write(error))
    }

    pub(super) fn publish(mut self) -> Result<()> {
        let Some(target) = self.ended.take() else { return Ok(()) };
        self.publish_as_named(target).map_err(|error| self.endpoint.cannot_write(error))
    }

    /// Publishes it under a name that was chosen for it in its folder. False if that has been taken since.
    pub(super) fn publish_at(self, location: &Location) -> Result<bool> {
        let mut target = self.ended.expect("a file is finished before it is published");
        let published = match self.naming {
            Naming::Exact => target.publish().map(|()| true),
            Naming::New | Naming::NextFree => target.publish_as_new(location.path()),
        };
        published.map_err(|error| Error::writing(location, error))
    }

    /// The size that it will have in its store, if it is finished and is not encrypted.
    pub(super) fn size(&self) -> Option<u64> {
        let Some(EndpointWriter::Stored { written, .. }) = self.ended else { return None };
        (!has_pgp_extension(self.endpoint.path())).then_some(written)
    }

    fn publish_as_named(&self, mut target: EndpointWriter) -> io::Result<()> {
        if self.naming == Naming::Exact {
            return target.publish();
        }
        // The name was free when it was chosen, but another run may have taken it since.
        for number in 1.. {
            match target.publish_as_new(self.endpoint.renamed(|name| numbered(name, number)).path())? {
                false if self.naming == Naming::New => return Err(io::ErrorKind::AlreadyExists.into()),
                false => {}
                true => break,
            }
        }
        Ok(())
    }
}

fn start(
    output: &Output,
    endpoint: &Endpoint,
    target: EndpointWriter,
    tables: &[OutputTable],
    pool: &Pool,
) -> io::Result<FormatWriter> {
    let settings = &output.plan.job.output;
    let schema = tables[0].schema.clone();
    let compression = format::compression(settings, endpoint, output.format);
    match output.format {
        OutputFormat::Xlsx => XlsxWriter::new(target, tables, settings.header(), RowPlace::for_file(endpoint.path()))
            .map(Box::new)
            .map(FormatWriter::Xlsx),
        OutputFormat::Parquet => {
            let codec = match compression {
                Some(Compression::None) => parquet::Codec::None,
                Some(Compression::Gzip) => parquet::Codec::Gzip,
                Some(Compression::Zstd) => parquet::Codec::Zstd,
                _ => parquet::Codec::Snappy,
            };
            ParquetWriter::new(target, schema, codec, pool.clone()).map(Box::new).map(FormatWriter::Parquet)
        }
        OutputFormat::Arrow => {
            let codec = match compression {
                Some(Compression::Lz4) => arrow::Codec::Lz4,
                Some(Compression::Zstd) => arrow::Codec::Zstd,
                _ => arrow::Codec::None,
            };
            ArrowWriter::new(target, schema, codec).map(Box::new).map(FormatWriter::Arrow)
        }
        OutputFormat::Sqlite | OutputFormat::Postgres => unreachable!("a database is not written as a file"),
        OutputFormat::Csv
        | OutputFormat::Tsv
        | OutputFormat::Json
        | OutputFormat::Jsonl
        | OutputFormat::Source
        | OutputFormat::Fixed => {
            let packing = match compression {
                Some(Compression::Gzip) => FileCompression::Gzip,
                Some(Compression::Zstd) => FileCompression::Zstd,
                _ => FileCompression::of(endpoint.path()),
            };
            let out = Compressor::new(target, packing);
            if let Some(composer) = &output.composer {
                return Ok(FormatWriter::Layout(Box::new(LayoutFile::new(composer.clone(), out, pool.clone()))));
            }
            if output.format == OutputFormat::Source {
                return Ok(FormatWriter::Source(Box::new(SourceWriter::new(out, &output.plan))));
            }
            let options = output.text_options();
            let heading = TextTable::new(&schema, &options, None).heading();
            TextWriter::new(out, options.format, &heading).map(Box::new).map(FormatWriter::Text)
        }
    }
}

impl FormatWriter {
    fn write(&mut self, settled: &Settled) -> io::Result<()> {
        let mut batches = settled.batches.iter().enumerate().filter(|(_, batch)| batch.num_rows() > 0);
        match self {
            FormatWriter::Text(_) => settled.rendered.iter().try_for_each(|rows| self.write_text(&rows.bytes)),
            FormatWriter::Source(writer) => writer.write(settled),
            FormatWriter::Layout(writer) => writer.write(settled),
            _ => batches.try_for_each(|(table, batch)| self.write_batch(table, batch)),
        }
    }

    fn write_text(&mut self, rows: &[u8]) -> io::Result<()> {
        let FormatWriter::Text(writer) = self else { unreachable!("only a text format is written from text") };
        writer.write(rows)
    }

    fn write_batch(&mut self, table: usize, batch: &RecordBatch) -> io::Result<()> {
        match self {
            FormatWriter::Parquet(writer) => writer.write(batch),
            FormatWriter::Arrow(writer) => writer.write(batch),
            FormatWriter::Xlsx(writer) => writer.write(table, batch),
            _ => unreachable!("this format is not written from columns"),
        }
    }

    fn finish(self, context: &Context<'_>) -> io::Result<EndpointWriter> {
        match self {
            FormatWriter::Text(writer) => writer.finish()?.finish(),
            FormatWriter::Source(writer) => writer.finish(context)?.finish(),
            FormatWriter::Layout(writer) => writer.finish()?.finish(),
            FormatWriter::Parquet(writer) => writer.finish(),
            FormatWriter::Arrow(writer) => writer.finish(),
            FormatWriter::Xlsx(writer) => writer.finish(),
        }
    }
}
