//! Writes random values as a mainframe would, in random layouts, and reads them back.

use std::sync::Arc;

use flatmill_core::encoding::Encoding;
use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::run::{Options, Reading};
use flatmill_core::value::Value;
use flatmill_core::value::column::value_at;
use proptest::prelude::*;

use crate::common::{Dice, runner};

/// An entry in a record's list of fields.
enum LayoutEntry {
    Field {
        storage: &'static str,
        width: usize,
    },
    /// A packed count, and then a group that is repeated so many times, up to `repeat`.
    RepeatedGroup {
        repeat: usize,
        keep_room: bool,
        entries: Vec<LayoutEntry>,
    },
}

fn entries(dice: &mut Dice, depth: usize) -> Vec<LayoutEntry> {
    let kinds = [("text", 9), ("packed", 19), ("binary", 15), ("unsigned_binary", 15), ("overpunch", 20), ("ieee", 8)];
    let entry = |dice: &mut Dice| match dice.pick(&kinds) {
        _ if depth < 2 && dice.one_in(5) => LayoutEntry::RepeatedGroup {
            repeat: 1 + dice.below(3),
            keep_room: depth == 1 && dice.one_in(3),
            entries: entries(dice, depth + 1),
        },
        ("ieee", width) => LayoutEntry::Field { storage: "ieee", width },
        (storage, most) => LayoutEntry::Field { storage, width: 1 + dice.below(most) },
    };
    (0..=dice.below(4)).map(|_| entry(dice)).collect()
}

fn toml(entries: &[LayoutEntry]) -> String {
    let fields = entries.iter().enumerate().map(|(index, entry)| match entry {
        LayoutEntry::Field { storage, width } => {
            let kind = match *storage {
                "text" => "'string'",
                "ieee" => "'float'",
                _ => "'decimal', scale = 2",
            };
            format!("{{ name = 'f{index}', width = {width}, storage = '{storage}', type = {kind} }}")
        }
        LayoutEntry::RepeatedGroup { repeat, keep_room, entries } => format!(
            "{{ name = 'n{index}', width = 1, storage = 'packed', type = 'integer' }}, {{ name = 'g{index}', \
             repeat = {repeat}, repeat_from = 'n{index}', keep_room = {keep_room}, fields = {} }}",
            toml(entries)
        ),
    });
    format!("[{}]", fields.collect::<Vec<_>>().join(", "))
}

/// The length of these entries when no repetition is missing.
fn full_length(entries: &[LayoutEntry]) -> usize {
    let length = |entry: &LayoutEntry| match entry {
        LayoutEntry::Field { width, .. } => *width,
        LayoutEntry::RepeatedGroup { repeat, entries, .. } => 1 + repeat * full_length(entries),
    };
    entries.iter().map(length).sum()
}

fn column_count(entries: &[LayoutEntry]) -> usize {
    let count = |entry: &LayoutEntry| match entry {
        LayoutEntry::Field { .. } => 1,
        LayoutEntry::RepeatedGroup { repeat, entries, .. } => 1 + repeat * column_count(entries),
    };
    entries.iter().map(count).sum()
}

/// A random value, with its bytes.
fn cell(dice: &mut Dice, encoding: Encoding, storage: &str, width: usize) -> (Vec<u8>, Value<'static>) {
    let negative = dice.one_in(2);
    let used = 1 + dice.below(width);
    let mut digits = |count: usize, all: usize| format!("{:0>all$}", dice.text("0123456789", count));
    let decimal = |digits: &str| Value::Decimal(digits.parse::<i128>().unwrap() * if negative { -1 } else { 1 }, 2);
    match storage {
        "text" => {
            let text = dice.text(if encoding.is_utf8() { "ab1" } else { "abcdefgh1ä" }, used);
            (encoding.encode(&format!("{text:width$}")).unwrap(), Value::Text(text.into()))
        }
        "packed" => {
            let digits = digits(2 * used - 1, 2 * width - 1);
            let sign = if negative { dice.pick(&[0xB, 0xD]) } else { dice.pick(&[0xA, 0xC, 0xE, 0xF]) };
            let nibbles: Vec<u8> = digits.bytes().map(|digit| digit - b'0').chain([sign]).collect();
            (nibbles.chunks(2).map(|pair| pair[0] << 4 | pair[1]).collect(), decimal(&digits))
        }
        "overpunch" => {
            let digits = digits(used, width);
            let mut bytes = encoding.encode(&digits).unwrap();
            let last = bytes[width - 1] & 0xF;
            bytes[width - 1] = match encoding.is_ebcdic() {
                true => last | if negative { 0xD0 } else { 0xC0 },
                false => (if negative { b"}JKLMNOPQR" } else { b"{ABCDEFGHI" })[usize::from(last)],
            };
            (bytes, decimal(&digits))
        }
        "ieee" => {
            let number = dice.below(1 << 30) as f64 / 7.0;
            (number.to_be_bytes().into(), Value::Float(number))
        }
        _ => {
            let any =
                (0..used).fold(0, |all, _| all << 8 | i128::from(dice.pick(&[0u8, 10, 13, 21, 26, 32, 37, 254, 255])));
            let number = if storage == "binary" { any - (1 << (8 * used - 1)) } else { any };
            (number.to_be_bytes()[16 - width..].into(), Value::Decimal(number, 2))
        }
    }
}

fn write(
    dice: &mut Dice,
    encoding: Encoding,
    entries: &[LayoutEntry],
    bytes: &mut Vec<u8>,
    row: &mut Vec<Value<'static>>,
) {
    for entry in entries {
        match entry {
            &LayoutEntry::Field { storage, width } => {
                let (cell, value) = cell(dice, encoding, storage, width);
                bytes.extend(cell);
                row.push(value);
            }
            LayoutEntry::RepeatedGroup { repeat, keep_room, entries } => {
                let count = dice.below(repeat + 1);
                bytes.push((count as u8) << 4 | 0xF);
                row.push(Value::Integer(count as i64));
                (0..count).for_each(|_| write(dice, encoding, entries, bytes, row));
                bytes.extend(vec![0xAA; usize::from(*keep_room) * (repeat - count) * full_length(entries)]);
                row.extend(vec![Value::Null; (repeat - count) * column_count(entries)]);
            }
        }
    }
}

/// How record descriptors are written.
#[derive(Clone, Copy)]
struct Rdw {
    little_endian: bool,
    includes_itself: bool,
}

impl Rdw {
    fn descriptor(self, length: usize) -> [u8; 4] {
        let [high, low] = (length as u16 + 4 * u16::from(self.includes_itself)).to_be_bytes();
        if self.little_endian { [0, 0, low, high] } else { [high, low, 0, 0] }
    }
}

/// The make-up of a random file.
struct FileShape {
    entries: Vec<LayoutEntry>,
    encoding: &'static str,
    /// Without descriptors, every record is padded to the greatest length.
    rdw: Option<Rdw>,
    header_bytes: usize,
    footer_bytes: usize,
}

/// A file, and what reading it must give.
#[derive(Default)]
struct WrittenFile {
    input: Vec<u8>,
    rows: Vec<Vec<Value<'static>>>,
    rejects: Vec<u8>,
    /// How the message of each problem starts.
    places: Vec<String>,
}

impl FileShape {
    fn new(dice: &mut Dice) -> FileShape {
        FileShape {
            entries: entries(dice, 0),
            encoding: dice.pick(&["cp037", "cp273", "cp1143", "latin1", "utf-8"]),
            rdw: dice.one_in(2).then(|| Rdw { little_endian: dice.one_in(2), includes_itself: dice.one_in(2) }),
            header_bytes: dice.pick(&[0, 0, 3, 700]),
            footer_bytes: dice.pick(&[0, 0, 5, 900]),
        }
    }

    /// A record starts with one more byte, which is the field `ok`.
    fn record_length(&self) -> usize {
        1 + full_length(&self.entries)
    }

    fn job(&self, dice: &mut Dice) -> String {
        let FileShape { encoding, header_bytes, footer_bytes, .. } = self;
        let framing = self.rdw.map_or(self.record_length().to_string(), |Rdw { little_endian, includes_itself }| {
            let order = if little_endian { "little" } else { "big" };
            format!("'rdw'\nrdw = {{ byte_order = '{order}', includes_itself = {includes_itself} }}")
        });
        // The first field decides whether a record is rejected, and the second record type makes blocks regroup.
        format!(
            "[input]\nencoding = '{encoding}'\nunit = 'bytes'\nheader_bytes = {header_bytes}\n\
             footer_bytes = {footer_bytes}\nrecord_length = {framing}\n[[record]]\n\
             fields = [{{ name = 'ok', width = 1, type = 'integer', storage = 'packed', hidden = true }}, {}\n{}",
            &toml(&self.entries)[1..],
            dice.pick(&["", "[[record]]\nname = 'other'\nignore = true\nwhen = { start = 1, equals = 'x' }"])
        )
    }

    fn write_file(&self, dice: &mut Dice) -> WrittenFile {
        const VALID_PACKED: u8 = 0x0D;
        const INVALID_PACKED: u8 = 0x11;
        let encoding = Encoding::named(self.encoding).unwrap();
        let mut file = WrittenFile { input: vec![0xFF; self.header_bytes], ..WrittenFile::default() };
        for line in 1..=dice.below(60) {
            let is_bad = dice.one_in(9);
            let mut bytes = vec![if is_bad { INVALID_PACKED } else { VALID_PACKED }];
            let mut row = Vec::new();
            write(dice, encoding, &self.entries, &mut bytes, &mut row);
            let start = file.input.len();
            match self.rdw {
                Some(rdw) => file.input.extend(rdw.descriptor(bytes.len())),
                None => bytes.resize(self.record_length(), encoding.encode(" ").unwrap()[0]),
            }
            let offset = file.input.len();
            file.input.extend(bytes);
            if is_bad {
                file.places.push(format!("input, line {line} at byte offset {offset}"));
                file.rejects.extend_from_slice(&file.input[start..]);
            } else {
                file.rows.push(row);
            }
        }
        file.input.extend(vec![0xFF; self.footer_bytes]);
        file
    }
}

fn check(seed: u64) -> Result<(), TestCaseError> {
    let dice = &mut Dice::new(seed);
    let shape = FileShape::new(dice);
    let job = shape.job(dice);
    let WrittenFile { input, rows, rejects, places } = shape.write_file(dice);

    let source = Source::new("job".into(), job.clone().into()).unwrap();
    let plan = source.parse().and_then(|job| Plan::new(&source, job)).unwrap_or_else(|error| panic!("{error}"));
    let options = Options { block_bytes: dice.pick(&[1, 50, 1 << 20]), ..Options::new(dice.pool().clone()) };
    let mut read = Vec::new();
    let mut found = Vec::new();
    let mut file = plan.reject_file();
    for settled in Reading::new(Arc::new(plan), "input", &input[..], options) {
        let settled = settled.unwrap_or_else(|error| panic!("{error}\n{job}"));
        file.write(&settled, || Ok(Vec::new())).unwrap();
        found.extend(
            settled.problems.iter().map(|problem| problem.to_string().split(", col").next().unwrap().to_owned()),
        );
        for batch in &settled.batches {
            let row = |row| batch.columns().iter().map(|column| value_at(column, row).into_owned()).collect::<Vec<_>>();
            read.extend((0..batch.num_rows()).map(row));
        }
    }
    prop_assert_eq!(found, places, "{}", job);
    prop_assert_eq!(read, rows, "{}", job);
    prop_assert_eq!(file.close().unwrap().unwrap_or_default(), rejects, "{}", job);
    Ok(())
}

#[test]
fn what_was_written_is_read() {
    runner().run(&any::<u64>(), check).unwrap_or_else(|failure| panic!("{failure}"));
}
