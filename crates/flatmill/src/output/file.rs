//! The sink for outputs that are files or pipes.

use std::io;
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{Compression, OutputFormat};
use flatmill_core::plan::{Plan, text_options};
use flatmill_core::pool::Pool;
use flatmill_core::sink::text::{TextTable, TextWriter};
use flatmill_core::sink::{Render, Settled, Sink};
use flatmill_io::arrow::{self, ArrowWriter};
use flatmill_io::file::{Compression as Packing, Compressor};
use flatmill_io::parquet::{self, ParquetWriter};

use super::Output;
use crate::place::{Place, Target};

enum Writer {
    Text(Box<TextWriter<Compressor<Target>>>),
    Parquet(Box<ParquetWriter<Target>>),
    Arrow(Box<ArrowWriter<Target>>),
}

struct FileSink {
    place: Place,
    writer: Option<Writer>,
    finished: Option<Target>,
}

pub fn open(output: &Output, plan: &Plan, pool: &Pool) -> Result<(Box<dyn Sink>, Option<Render>)> {
    let schema = plan.outputs[0].schema.clone();
    let mut render: Option<Render> = None;
    let writer = output.place.create().and_then(|target| match output.format {
        OutputFormat::Parquet => {
            let codec = match output.compression {
                Some(Compression::None) => parquet::Codec::None,
                Some(Compression::Gzip) => parquet::Codec::Gzip,
                Some(Compression::Zstd) => parquet::Codec::Zstd,
                _ => parquet::Codec::Snappy,
            };
            ParquetWriter::new(target, schema, codec, pool.clone()).map(Box::new).map(Writer::Parquet)
        }
        OutputFormat::Arrow => {
            let codec = match output.compression {
                Some(Compression::Lz4) => arrow::Codec::Lz4,
                Some(Compression::Zstd) => arrow::Codec::Zstd,
                _ => arrow::Codec::None,
            };
            ArrowWriter::new(target, schema, codec).map(Box::new).map(Writer::Arrow)
        }
        format => {
            let packing = match output.compression {
                Some(Compression::Gzip) => Packing::Gzip,
                Some(Compression::Zstd) => Packing::Zstd,
                _ => Packing::None,
            };
            let options = text_options(&plan.job.output, format).expect("the plan checked [output]");
            let table = TextTable::new(&schema, &options, None);
            let writer = TextWriter::new(Compressor::new(target, packing)?, options.format, &table.heading());
            render =
                Some(Arc::new(move |settled| settled.batches.iter().map(|batch| table.render(batch, None)).collect()));
            writer.map(Box::new).map(Writer::Text)
        }
    });
    let writer = writer.map_err(|error| Error::writing(&output.place, error))?;
    Ok((Box::new(FileSink { place: output.place.clone(), writer: Some(writer), finished: None }), render))
}

impl Writer {
    fn write(&mut self, settled: &Settled) -> io::Result<()> {
        let mut batches = settled.batches.iter().filter(|batch| batch.num_rows() > 0);
        match self {
            Writer::Text(writer) => settled.rendered.iter().try_for_each(|rows| writer.write(rows)),
            Writer::Parquet(writer) => batches.try_for_each(|batch| writer.write(batch)),
            Writer::Arrow(writer) => batches.try_for_each(|batch| writer.write(batch)),
        }
    }

    fn finish(self) -> io::Result<Target> {
        let mut target = match self {
            Writer::Text(writer) => writer.finish()?.finish(),
            Writer::Parquet(writer) => writer.finish(),
            Writer::Arrow(writer) => writer.finish(),
        }?;
        target.sync()?;
        Ok(target)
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
        let finished = self.writer.take().map(Writer::finish).transpose();
        self.finished = finished.map_err(|error| Error::writing(&self.place, error))?;
        Ok(())
    }

    fn publish(self: Box<Self>) -> Result<()> {
        self.finished.into_iter().try_for_each(Target::publish).map_err(|error| Error::writing(&self.place, error))
    }
}
