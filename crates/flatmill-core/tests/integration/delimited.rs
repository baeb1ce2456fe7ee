//! Compares delimited input with a plain twin, on random dialects and damaged inputs.

use std::num::NonZeroUsize;
use std::sync::Arc;

use flatmill_core::encoding::Encoding;
use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_core::problem::Kind;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::CopyKind;
use flatmill_core::value::column::value_at;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::Config;

#[derive(Clone, Debug)]
struct Case {
    encoding: &'static str,
    delimiter: char,
    escapes: bool,
    header: bool,
    footer: bool,
    /// `max_line_length`, if it is low.
    limit: Option<usize>,
    body: String,
}

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    rows: Vec<Vec<String>>,
    problems: Vec<(u64, Kind)>,
    rejects: String,
    stopped: bool,
}

const FOOTER: &str = "\"end\n";

fn plan(job: String) -> Arc<Plan> {
    let source = Source::new("job".into(), job.into()).unwrap();
    Arc::new(source.parse().and_then(|job| Plan::new(&source, job)).unwrap_or_else(|error| panic!("{error}")))
}

impl Case {
    fn job(&self) -> String {
        let Case { encoding, delimiter, header, .. } = self;
        let escape = if self.escapes { "\\" } else { "" };
        let footer = u8::from(self.footer);
        let stated =
            if *header && !"§ ".contains(*delimiter) { String::new() } else { format!("delimiter = '{delimiter}'") };
        format!(
            "[input]\nformat = 'delimited'\nencoding = '{encoding}'\n{stated}\nescape = '{escape}'\nheader = {header}\n\
             footer_lines = {footer}\nmax_line_length = {}\n[errors]\nlong_line = {{ action = 'discard' }}\n\
             [defaults]\nkeep_spaces = true\n\
             [[record]]\nfields = [{{ name = 'a' }}, {{ name = 'b' }}, {{ name = 'c' }}, {{ name = 'n', value = '_line' }}]",
            self.limit.unwrap_or(65_536)
        )
    }

    fn heading(&self) -> String {
        if self.header { format!("title\nA{0}\"b\"{0}c\n", self.delimiter) } else { String::new() }
    }

    fn engine(&self, threads: usize, block_bytes: usize) -> Outcome {
        let encoding = Encoding::named(self.encoding).unwrap();
        let input = encoding.encode(&(self.heading() + &self.body + if self.footer { FOOTER } else { "" })).unwrap();
        let options = Options { block_bytes, excerpts: true, ..Options::new(Pool::new(NonZeroUsize::new(threads))) };
        let plan = plan(self.job());
        let mut outcome = Outcome::default();
        let mut rejects = plan.reject_file();
        for settled in Reading::new(plan, "input", &input[..], options) {
            let Ok(settled) = settled else {
                outcome.stopped = true;
                break;
            };
            rejects.write(&settled, || Ok(Vec::new())).unwrap();
            for batch in &settled.batches {
                let row = |row| batch.columns().iter().map(|column| value_at(column, row).to_string()).collect();
                outcome.rows.extend((0..batch.num_rows()).map(row));
            }
            outcome.problems.extend(settled.problems.iter().map(|problem| (problem.line(), problem.kind())));
        }
        Outcome { rejects: encoding.decode_lossy(&rejects.close().unwrap().unwrap_or_default()), ..outcome }
    }

    /// The cells of some text, and whether text follows a closing quote; `None` if the row goes on past it.
    fn cells(&self, row: &str) -> Option<(Vec<String>, bool)> {
        let mut chars = row.chars().peekable();
        let mut cells = Vec::new();
        let mut has_text_after_quote = false;
        loop {
            let mut cell = String::new();
            // What follows the closing quote, once that has been passed.
            let mut tail = None::<String>;
            let mut ahead = chars.clone();
            while ahead.next_if(|&c| c != self.delimiter && " \t".contains(c)).is_some() {}
            let mut quoted = ahead.next_if_eq(&'"').is_some();
            if quoted {
                chars = ahead;
            }
            while let Some(c) = chars.next_if(|&c| quoted || c != self.delimiter) {
                if c == '"' && quoted && chars.next_if_eq(&'"').is_none() {
                    quoted = false;
                    tail = Some(String::new());
                    continue;
                }
                let out = tail.as_mut().unwrap_or(&mut cell);
                let next = if c == '\\' && self.escapes { chars.next()? } else { c };
                out.extend((next != c && next != self.delimiter && !"\"\r\n".contains(next)).then_some(c));
                out.push(next);
            }
            has_text_after_quote |= tail.is_some_and(|tail| !tail.trim_matches(' ').is_empty());
            cells.push(cell);
            if chars.next().is_none() {
                return (!quoted).then_some((cells, has_text_after_quote));
            }
        }
    }

    fn twin(&self) -> Outcome {
        let limit = self.limit.unwrap_or(usize::MAX);
        let mut outcome = Outcome::default();
        // The lines of the row so far.
        let mut raw = String::new();
        let mut line = self.heading().lines().count() as u64 + 1;
        let content = |raw: &str| raw.strip_suffix("\r\n").unwrap_or(&raw[..raw.len() - 1]).to_owned();
        for physical in self.body.split_inclusive('\n') {
            raw += physical;
            let Some((cells, has_text_after_quote)) = self.cells(&content(&raw)) else {
                if content(physical).chars().count() > limit {
                    break;
                }
                continue;
            };
            let is_empty = |cell: &String| cell.trim_matches(' ').is_empty();
            let problem = match cells.len() {
                _ if content(&raw).chars().count() > limit => Some(Kind::LongLine),
                _ if has_text_after_quote => Some(Kind::ExtraData),
                _ if cells.iter().all(is_empty) => None,
                ..3 => Some(Kind::ShortLine),
                _ if !cells[3..].iter().all(is_empty) => Some(Kind::ExtraData),
                _ => {
                    outcome.rows.push([&cells[..3], &[line.to_string()]].concat());
                    None
                }
            };
            if let Some(kind) = problem {
                outcome.problems.push((line, kind));
                outcome.rejects += &raw;
            }
            line += std::mem::take(&mut raw).matches('\n').count() as u64;
        }
        outcome.stopped = !raw.is_empty();
        if !outcome.rejects.is_empty() {
            let footer = if self.footer && !outcome.stopped { FOOTER } else { "" };
            outcome.rejects = self.heading() + &outcome.rejects + footer;
        }
        outcome
    }
}

fn cases() -> impl Strategy<Value = Case> {
    // In Shift_JIS, `ポ` ends in the byte of `|` and `表` in that of `\`. In UTF-16, `上` holds a line feed's.
    // `D` stands for the delimiter.
    let pieces = ["x", "yy", " ", "ポ", "表", "上", "\"", "\\", "D", "\n", "\r\n", "0123456789abcdefghijklmnopqrstu"];
    let text = prop::collection::vec(select(pieces.to_vec()), 0..5).prop_map(|pieces| pieces.concat());
    let cell = (text, 0..20).prop_map(|(text, style)| match style {
        0 => text,
        1..10 => text.replace(['"', 'D', '\r', '\n', '\\'], ""),
        10..13 => format!("  \"{}\" ", text.replace('"', "\"\"").replace('\\', "\\\\")),
        _ => format!("\"{}\"", text.replace('"', "\"\"").replace('\\', "\\\\")),
    });
    let row = (prop::collection::vec(cell, 4), select(vec![1, 2, 3, 3, 3, 3, 3, 4]), select(vec!["\n", "\r\n"]));
    let rows = prop::collection::vec(row.prop_map(|(cells, count, end)| cells[..count].join("D") + end), 0..30);
    let encodings = select(vec!["utf-8", "utf-8", "utf-16le", "utf-16be", "shift_jis"]);
    let limits = select(vec![None, None, Some(50)]);
    (encodings, select(vec![',', ';', '\t', '|', '§', ' ']), any::<[bool; 3]>(), limits, rows).prop_map(
        |(encoding, delimiter, [escapes, header, footer], limit, rows)| {
            let body = rows.concat().replace('D', &delimiter.to_string());
            Case { encoding, delimiter, escapes, header, footer, limit, body }
        },
    )
}

proptest! {
    #![proptest_config(flatmill_testing::config(Config::default().cases * 4))]

    #[test]
    fn rows_are_read_as_the_twin_reads_them(case in cases(), threads in 1..4usize, block_bytes in 1..200usize) {
        let twin = case.twin();
        prop_assert_eq!(&case.engine(1, 1 << 20), &twin);
        prop_assert_eq!(&case.engine(threads, block_bytes), &twin);
    }
}

#[test]
fn source_changes_only_the_repaired_cells() {
    let input = "Title\r\na|b|c\r\n\"ポ\"||\" 表 \"\r\n||\r\n\"\"|x|\r\n1";
    for (name, escape, repaired) in
        [("utf-8", "", r#""p|""q""#), ("shift_jis", "\\", r#""p|\"q""#), ("utf-16le", "", r#""p|""q""#)]
    {
        let job = format!(
            "input = {{ format = 'delimited', encoding = '{name}', escape = '{escape}' }}\noutput.format = 'source'\n\
             errors.short_line.action = 'null'\n[[record]]\n\
             fields = [{{ name = 'a', if_empty.default = '0' }}, {{ name = 'b', if_empty.default = 'p|\"q' }}]"
        );
        let plan = plan(job);
        let encoding = Encoding::named(name).unwrap();
        let mut copy = plan.copy_file(CopyKind::Source);
        let bytes = encoding.encode(input).unwrap();
        for settled in Reading::new(plan, "input", &bytes[..], Options::new(Pool::new(NonZeroUsize::new(1)))) {
            copy.write(&settled.unwrap(), || Ok(Vec::new())).unwrap();
        }
        let expected = format!("Title\r\na|b|c\r\n\"ポ\"|{repaired}|\" 表 \"\r\n||\r\n\"0\"|x|\r\n1|{repaired}");
        assert_eq!(encoding.decode_lossy(&copy.close().unwrap().unwrap()), expected);
    }
}
