//! Takes the rows of one table, and stages one file in each partition that they fall into.

use std::collections::HashMap;
use std::io;
use std::num::NonZeroUsize;

use flatmill_core::error::{Error, Result};
use flatmill_core::pool::Pool;
use flatmill_core::problem::show::Quoted;
use flatmill_core::sink::{Rendered, Settled};
use flatmill_core::value::Type;
use flatmill_io::store::{Context, Found, Location};

use super::folders::{check_spellings, misfit};
use super::names::{file_ending, new_file_name};
use super::packed::{take_counted, unpack};
use super::partitioning::PartitionedTable;
use super::sorter::Sorter;
use crate::endpoint::{Endpoint, Naming};
use crate::output::file::FileSink;
use crate::output::format;
use crate::output::settings::Output;
use crate::output::side_by_side::side_by_side;

/// The most partitions that one run may write to in one lake.
const MOST_PARTITIONS: usize = 100_000;
/// How many bytes of rows may wait in memory, in all of a run's lakes together.
const ROOM: usize = 32 << 20;
/// Partitions of up to this many bytes are encoded side by side. A larger one has the pool to itself.
const SMALL_BYTES: u64 = 128 << 10;

pub(in crate::output) struct LakeSink<'r> {
    output: &'r Output,
    table: &'r PartitionedTable,
    folder: Location,
    is_new: bool,
    /// The number of each partition, by the path of its folder.
    numbers: HashMap<Box<[u8]>, u32>,
    /// How many bytes of rows each partition has.
    sizes: Vec<u64>,
    sorter: Sorter,
}

/// The finished files of a lake, which are still to be published.
pub(in crate::output) struct LakeFiles<'r> {
    pub files: Vec<FileSink<'r>>,
    pub warnings: Vec<String>,
}

/// A partition on its way to being a file.
enum Partition<'r> {
    Small { number: usize, chunks: Vec<Vec<u8>> },
    Written(FileSink<'r>),
}

impl<'r> LakeSink<'r> {
    pub(in crate::output) fn open(
        output: &'r Output,
        table: &'r PartitionedTable,
        folder: Location,
        context: &Context<'_>,
    ) -> Result<Self> {
        let failed = |cause| Error::writing(&folder, cause);
        let found = folder.find().map_err(failed)?;
        if found.is_some_and(|found| found != Found::Folder) {
            return Err(failed(io::Error::other("`partition_by` needs a folder, and it is a file")));
        }
        let columns: Vec<_> = table.keys.iter().map(|key| key.name.as_str()).collect();
        if let Some(why) = misfit(&folder, &columns, output.format, &table.stored.schema, context).map_err(failed)? {
            return Err(Error::invalid(format!("{folder} is another kind of lake: {why}; name another folder")));
        }
        let sorter = Sorter::new((ROOM / output.plan.outputs.len()).max(1 << 20));
        let is_new = found.is_none();
        Ok(LakeSink { output, table, folder, is_new, numbers: HashMap::new(), sizes: Vec::new(), sorter })
    }

    pub(in crate::output) fn write(&mut self, settled: &Settled) -> Result<()> {
        for Rendered { bytes, .. } in &settled.rendered {
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                let number = self.number_of(take_counted(&mut rest))?;
                let row = take_counted(&mut rest);
                self.sizes[number as usize] += row.len() as u64;
                self.sorter.push(number, row).map_err(Error::spooling)?;
            }
        }
        Ok(())
    }

    fn number_of(&mut self, path: &[u8]) -> Result<u32> {
        if let Some(&number) = self.numbers.get(path) {
            return Ok(number);
        }
        if self.sizes.len() == MOST_PARTITIONS {
            let advice = "choose columns with fewer values for `partition_by`";
            let folder = &self.folder;
            return Err(Error::stopped(format!("the rows for {folder} fall into over 100,000 partitions: {advice}")));
        }
        let number = self.sizes.len() as u32;
        self.numbers.insert(path.into(), number);
        self.sizes.push(0);
        Ok(number)
    }

    /// `already_waiting` is how many of the run's files were finished before these.
    pub(in crate::output) fn finish(
        self,
        already_waiting: usize,
        pool: &Pool,
        context: &'r Context<'r>,
    ) -> Result<LakeFiles<'r>> {
        let LakeSink { output, table, folder, is_new, numbers, sizes, sorter } = self;
        let mut paths = vec![String::new(); sizes.len()];
        for (path, number) in numbers {
            paths[number as usize] = String::from_utf8(path.into()).expect("a folder's name is UTF-8");
        }
        let compression = format::compression(&output.plan.job.output, &Endpoint::File(folder.clone()), output.format);
        let name = new_file_name(&file_ending(output.format, compression));
        let write = |number: usize, chunks: &mut dyn Iterator<Item = Result<Vec<u8>>>, pool: &Pool| {
            let endpoint = Endpoint::File(folder.join(&paths[number]).join(&name));
            let tables = std::slice::from_ref(&table.stored);
            let mut file = FileSink::open(output, &endpoint, tables, Naming::Exact, pool, context)?;
            file.already_waiting = already_waiting + number;
            for chunk in chunks {
                context.check_cancelled()?;
                match output.format.is_text() {
                    true => file.write_text(&chunk?)?,
                    false => file.write_batch(&unpack(&chunk?, &table.stored.schema))?,
                }
            }
            file.end().map(|()| file)
        };

        let mut sorted = sorter.finish().map_err(Error::spooling)?;
        let partitions = sizes.iter().enumerate().map(|(number, &size)| {
            let next_chunk = || sorted.next_chunk(number as u32).map_err(Error::spooling).transpose();
            let mut chunks = std::iter::from_fn(next_chunk);
            match size <= SMALL_BYTES {
                true => Ok(Partition::Small { number, chunks: chunks.collect::<Result<_>>()? }),
                false => write(number, &mut chunks, pool).map(Partition::Written),
            }
        });
        let one_thread = Pool::new(Some(NonZeroUsize::MIN));
        let files = side_by_side(partitions, |partition| {
            let mut file = match partition? {
                Partition::Small { number, chunks } => write(number, &mut chunks.into_iter().map(Ok), &one_thread)?,
                Partition::Written(file) => file,
            };
            file.finish().map(|()| file)
        })?;

        check_spellings(&folder, &paths)?;
        let warnings = if is_new { wrong_guesses(table, &folder, &paths) } else { Vec::new() };
        Ok(LakeFiles { files, warnings })
    }
}

/// A warning for each column whose values may change if a reader guesses its type from the names of the folders.
fn wrong_guesses(table: &PartitionedTable, lake: &Location, paths: &[String]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (depth, key) in table.keys.iter().enumerate() {
        let values = paths.iter().filter_map(|path| Some(path.split('/').nth(depth)?.split_once('=')?.1));
        let mut values = values.filter(|value| !value.starts_with('_')).peekable();
        let are_numbers = values.peek().is_some() && values.all(|value| value.parse::<f64>().is_ok());
        let guess = match key.kind {
            Type::Text if are_numbers => "numbers, and drop any leading zeros",
            Type::Decimal { .. } if are_numbers => "floats",
            _ => continue,
        };
        let name = Quoted(&key.name);
        warnings.push(format!("tell the readers of {lake} the type of {name}: some would take its values for {guess}"));
    }
    warnings
}
