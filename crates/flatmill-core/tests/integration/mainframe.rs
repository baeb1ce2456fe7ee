//! Writes random values as a mainframe would, in random layouts, and reads them back.

use std::sync::Arc;

use flatmill_core::encoding::Encoding;
use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::run::{Options, Reading};
use flatmill_core::value::Value;
use flatmill_core::value::column::value_at;
use proptest::prelude::*;

use crate::common::{Dice, POOLS, runner};

enum Item {
    Field {
        storage: &'static str,
        width: usize,
    },
    /// A packed count, and then a group.
    Table {
        repeat: usize,
        keep_room: bool,
        items: Vec<Item>,
    },
}

fn items(dice: &mut Dice, depth: usize) -> Vec<Item> {
    let kinds = [("text", 9), ("packed", 19), ("binary", 15), ("unsigned_binary", 15), ("overpunch", 20), ("ieee", 8)];
    let item = |dice: &mut Dice| match dice.pick(&kinds) {
        _ if depth < 2 && dice.one_in(5) => Item::Table {
            repeat: 1 + dice.below(3),
            keep_room: depth == 1 && dice.one_in(3),
            items: items(dice, depth + 1),
        },
        ("ieee", width) => Item::Field { storage: "ieee", width },
        (storage, most) => Item::Field { storage, width: 1 + dice.below(most) },
    };
    (0..=dice.below(4)).map(|_| item(dice)).collect()
}

fn toml(items: &[Item]) -> String {
    let fields = items.iter().enumerate().map(|(index, item)| match item {
        Item::Field { storage, width } => {
            let kind = match *storage {
                "text" => "'string'",
                "ieee" => "'float'",
                _ => "'decimal', scale = 2",
            };
            format!("{{ name = 'f{index}', width = {width}, storage = '{storage}', type = {kind} }}")
        }
        Item::Table { repeat, keep_room, items } => format!(
            "{{ name = 'n{index}', width = 1, storage = 'packed', type = 'integer' }}, {{ name = 'g{index}', \
             repeat = {repeat}, repeat_from = 'n{index}', keep_room = {keep_room}, fields = {} }}",
            toml(items)
        ),
    });
    format!("[{}]", fields.collect::<Vec<_>>().join(", "))
}

/// The bytes and the columns of a record that lacks nothing.
fn size(items: &[Item]) -> (usize, usize) {
    items.iter().fold((0, 0), |(bytes, columns), item| match item {
        Item::Field { width, .. } => (bytes + width, columns + 1),
        Item::Table { repeat, items, .. } => (bytes + 1 + repeat * size(items).0, columns + 1 + repeat * size(items).1),
    })
}

fn cell(dice: &mut Dice, encoding: Encoding, storage: &str, width: usize) -> (Vec<u8>, Value<'static>) {
    let (negative, used) = (dice.one_in(2), 1 + dice.below(width));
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

fn write(dice: &mut Dice, encoding: Encoding, items: &[Item], bytes: &mut Vec<u8>, row: &mut Vec<Value<'static>>) {
    for item in items {
        match item {
            &Item::Field { storage, width } => {
                let (cell, value) = cell(dice, encoding, storage, width);
                bytes.extend(cell);
                row.push(value);
            }
            Item::Table { repeat, keep_room, items } => {
                let count = dice.below(repeat + 1);
                bytes.push((count as u8) << 4 | 0xF);
                row.push(Value::Integer(count as i64));
                (0..count).for_each(|_| write(dice, encoding, items, bytes, row));
                bytes.extend(vec![0xAA; usize::from(*keep_room) * (repeat - count) * size(items).0]);
                row.extend(vec![Value::Null; (repeat - count) * size(items).1]);
            }
        }
    }
}

fn check(seed: u64) -> Result<(), TestCaseError> {
    let dice = &mut Dice::new(seed);
    let (items, name) = (items(dice, 0), dice.pick(&["cp037", "cp273", "cp1143", "latin1", "utf-8"]));
    let (encoding, length) = (Encoding::named(name).unwrap(), 1 + size(&items).0);
    let rdw = dice.one_in(2).then(|| (dice.one_in(2), dice.one_in(2)));
    let framing = rdw.map_or(length.to_string(), |(little, itself)| {
        let order = if little { "little" } else { "big" };
        format!("'rdw'\nrdw = {{ byte_order = '{order}', includes_itself = {itself} }}")
    });
    let (header, footer) = (dice.pick(&[0, 0, 3, 700]), dice.pick(&[0, 0, 5, 900]));
    // The first field decides whether a record is rejected, and the second record type makes blocks regroup.
    let job = format!(
        "[input]\nencoding = '{name}'\nunit = 'bytes'\nheader_bytes = {header}\nfooter_bytes = {footer}\n\
         record_length = {framing}\n[[record]]\nfields = [{{ name = 'ok', width = 1, type = 'integer', storage = \
         'packed', hidden = true }}, {}\n{}",
        &toml(&items)[1..],
        dice.pick(&["", "[[record]]\nname = 'other'\nignore = true\nwhen = { start = 1, equals = 'x' }"])
    );
    let (mut input, mut rows, mut rejects, mut places) = (vec![0xFF; header], Vec::new(), Vec::new(), Vec::new());
    for line in 1..=dice.below(60) {
        let is_bad = dice.one_in(9);
        let (mut bytes, mut row) = (vec![if is_bad { 0x11 } else { 0x0D }], Vec::new());
        write(dice, encoding, &items, &mut bytes, &mut row);
        let start = input.len();
        if let Some((little, itself)) = rdw {
            let [high, low] = (bytes.len() as u16 + 4 * u16::from(itself)).to_be_bytes();
            input.extend(if little { [0, 0, low, high] } else { [high, low, 0, 0] });
        } else {
            bytes.resize(length, encoding.encode(" ").unwrap()[0]);
        }
        places.extend(is_bad.then(|| format!("input, line {line} at byte offset {}", input.len())));
        input.extend(bytes);
        if is_bad { rejects.extend_from_slice(&input[start..]) } else { rows.push(row) }
    }
    input.extend(vec![0xFF; footer]);

    let source = Source::new("job".into(), job.clone().into()).unwrap();
    let plan = source.parse().and_then(|job| Plan::new(&source, job)).unwrap_or_else(|error| panic!("{error}"));
    let options = Options { block_bytes: dice.pick(&[1, 50, 1 << 20]), ..Options::new(POOLS[dice.below(3)].clone()) };
    let (mut read, mut found, mut file) = (Vec::new(), Vec::new(), plan.reject_file());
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
