//! Compares random chains of rules with a twin that decodes the whole input and applies each rule to all of it.

use std::io::{self, Read};

use flatmill_core::encoding::Encoding;
use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::preprocess::Rules;
use proptest::prelude::*;
use proptest::sample::select;

/// Stands for a forbidden unit in the twin's text.
const BAD: char = '\u{fffd}';

#[derive(Clone, Copy, Debug)]
struct Charset {
    name: &'static str,
    bom: &'static [u8],
    /// A code unit that the encoding forbids.
    forbidden: &'static [u8],
    letters: [char; 2],
}

const CHARSETS: [Charset; 8] = [
    Charset { name: "utf-8", bom: b"", forbidden: b"\xff", letters: ['é', '😀'] },
    Charset { name: "utf-8", bom: b"\xef\xbb\xbf", forbidden: b"\xff", letters: ['ß', '東'] },
    Charset { name: "utf-16le", bom: b"\xff\xfe", forbidden: b"\x00\xdc", letters: ['\u{a0d}', '😀'] },
    Charset { name: "utf-16be", bom: b"", forbidden: b"\xdc\x00", letters: ['\u{100}', '\u{a61}'] },
    Charset { name: "iso-8859-3", bom: b"", forbidden: b"\xa5", letters: ['é', 'µ'] },
    Charset { name: "ibm875", bom: b"", forbidden: b"\xdc", letters: ['α', '\u{85}'] },
    // The second byte of `ポ` is `|`, and that of `ヂ` is `a`.
    Charset { name: "shift_jis", bom: b"", forbidden: b"\xff", letters: ['ポ', 'ヂ'] },
    Charset { name: "gb18030", bom: b"", forbidden: b"\xff", letters: ['é', '😀'] },
];

/// A rule's name, with values from which it takes its keys.
#[derive(Clone, Debug)]
struct Rule {
    name: &'static str,
    text: String,
    other: String,
    char: char,
    /// A count, offset or length, which may be 0.
    count: usize,
    /// A length, which is at least 1.
    width: usize,
}

/// Each rule's name and keys. [`Rule::toml`] fills in the words in capitals.
const RULES: [(&str, &str); 18] = [
    ("replace", "old = TEXT, new = OTHER"),
    ("remove_first", "count = N"),
    ("remove_last", "count = N"),
    ("remove_between", "from_offset = N, to_offset = SUM"),
    ("insert", "text = TEXT, offset = N"),
    ("slice", "length = M"),
    ("remove_lines_starting_with", "text = WORD"),
    ("remove_lines_containing", "text = WORD"),
    ("remove_lines_matching", "pattern = 'a.|b*'"),
    ("pad_line_start", "length = N, char = CHAR"),
    ("pad_line_end", "length = N, char = CHAR"),
    ("truncate_line_start", "length = N"),
    ("truncate_line_end", "length = N"),
    ("expand_tabs", "width = M"),
    ("uppercase", ""),
    ("remove_nul", ""),
    ("line_endings", "to = END"),
    ("allow_only", "chars = TEXT, replacement = CHAR"),
];

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.chars().map(|c| format!("\\U{:08x}", u32::from(c))).collect::<String>())
}

impl Rule {
    /// Its text, without line ends.
    fn word(&self) -> String {
        self.text.replace(['\r', '\n'], "a")
    }

    /// A line ending's name and text.
    fn end(&self) -> (&'static str, &'static str) {
        [("lf", "\n"), ("crlf", "\r\n"), ("cr", "\r")][self.count % 3]
    }

    fn toml(&self) -> String {
        let values = [
            ("TEXT", quoted(&self.text)),
            ("OTHER", quoted(&self.other)),
            ("WORD", quoted(&self.word())),
            ("CHAR", quoted(&self.char.to_string())),
            ("END", quoted(self.end().0)),
            ("SUM", (self.count + self.width).to_string()),
            ("N", self.count.to_string()),
            ("M", self.width.to_string()),
        ];
        let keys = RULES.iter().find(|(name, _)| *name == self.name).unwrap().1.replace(", ", "\n");
        let keys = values.iter().fold(keys, |keys, (mark, value)| keys.replace(mark, value));
        format!("[[preprocess.rules]]\nrule = '{}'\n{keys}\n", self.name)
    }

    /// `None` if it cannot apply.
    fn apply(&self, text: &str, ends: &[&str], encoding: Encoding) -> Option<String> {
        let all: Vec<char> = text.chars().collect();
        let at = |offset: usize| offset.min(all.len());
        let between = |from, to| String::from_iter(&all[at(from)..at(to)]);
        Some(match self.name {
            "replace" => text.replace(&self.text, &self.other),
            "remove_nul" => text.replace('\0', ""),
            "remove_first" => between(self.count, all.len()),
            "remove_last" => between(0, all.len() - at(self.count)),
            "remove_between" => between(0, self.count) + &between(self.count + self.width, all.len()),
            "insert" if self.count > all.len() => return None,
            "insert" => between(0, self.count) + &self.text + &between(self.count, all.len()),
            _ => {
                let body = text.strip_suffix('\x1a').unwrap_or(text);
                let lines = lines(body, ends).into_iter().map(|(line, end)| self.line(line, end, encoding));
                lines.collect::<String>() + &text[body.len()..]
            }
        })
    }

    fn line(&self, line: &str, end: &str, encoding: Encoding) -> String {
        let all: Vec<char> = line.chars().collect();
        let padding = self.char.to_string().repeat(self.count.saturating_sub(all.len()));
        let capital = |c: char| match c.to_uppercase().to_string() {
            capital if capital.chars().count() == 1 && encoding.encode(&capital).is_ok() => capital,
            _ => c.to_string(),
        };
        let changed = match self.name {
            "slice" if all.is_empty() => return "\r\n".into(),
            "slice" => return all.chunks(self.width).map(|row| String::from_iter(row) + "\r\n").collect(),
            "line_endings" if !end.is_empty() => return format!("{line}{}", self.end().1),
            "remove_lines_starting_with" if line.starts_with(&self.word()) => return String::new(),
            "remove_lines_containing" if line.contains(&self.word()) => return String::new(),
            "remove_lines_matching" if matches!(all[..], ['a', _]) || all.iter().all(|&c| c == 'b') => {
                return String::new();
            }
            "pad_line_start" => padding + line,
            "pad_line_end" => line.to_owned() + &padding,
            "truncate_line_start" => all[all.len().saturating_sub(self.count)..].iter().collect(),
            "truncate_line_end" => all.iter().take(self.count).collect(),
            "expand_tabs" => all.iter().fold(String::new(), |done, &c| match c {
                '\t' => done.clone() + &" ".repeat(self.width - done.chars().count() % self.width),
                _ => format!("{done}{c}"),
            }),
            "uppercase" => line.chars().map(capital).collect(),
            "allow_only" => line.replace(|c| c != BAD && !self.text.contains(c), &self.char.to_string()),
            _ => line.into(),
        };
        changed + end
    }
}

fn lines<'a>(mut text: &'a str, ends: &[&str]) -> Vec<(&'a str, &'a str)> {
    let mut lines = Vec::new();
    while !text.is_empty() {
        let found = ends.iter().filter_map(|end| text.find(end).map(|at| (at, at + end.len())));
        let (from, to) = found.min_by_key(|&(from, to)| (from, usize::MAX - to)).unwrap_or((text.len(), text.len()));
        lines.push((&text[..from], &text[from..to]));
        text = &text[to..];
    }
    lines
}

/// The result, or the index of a rule that cannot apply.
fn twin(mut text: String, rules: &[Rule], separator: Option<&str>, encoding: Encoding) -> Result<String, usize> {
    let mut written = None;
    for (index, rule) in rules.iter().enumerate() {
        let sliced = (rule.name == "slice").then_some("\r\n");
        let ends = match separator {
            Some(_) => [separator, written, sliced].into_iter().flatten().collect(),
            None if encoding.is_ebcdic() => vec!["\r", "\n", "\r\n", "\u{85}", "\r\u{85}"],
            None => vec!["\r", "\n", "\r\n"],
        };
        text = rule.apply(&text, &ends, encoding).ok_or(index)?;
        written = sliced.or((rule.name == "line_endings").then_some(rule.end().1)).or(written);
    }
    Ok(text)
}

fn load(toml: &str) -> Rules {
    let toml = format!("{toml}\n[[record]]\nfields = [{{ name = 'a', width = 1 }}]");
    let source = Source::new("job".into(), toml.into()).unwrap();
    Plan::new(&source, source.parse().unwrap()).unwrap().preprocess
}

fn job(name: &str, separator: Option<&str>, rules: &[Rule]) -> Rules {
    let separator = separator.map_or(String::new(), |text| format!("line_separator = {}", quoted(text)));
    load(&format!("[input]\nencoding = '{name}'\n{separator}\n{}", rules.iter().map(Rule::toml).collect::<String>()))
}

fn read(rules: &Rules, input: &[u8], size: usize) -> Result<Vec<u8>, String> {
    let mut out = Vec::new();
    rules.apply_in_buffers(input, size).read_to_end(&mut out).map(|_| out).map_err(|error| error.to_string())
}

#[derive(Debug)]
struct Case {
    charset: Charset,
    separator: Option<&'static str>,
    rules: Vec<Rule>,
    text: String,
}

fn case() -> impl Strategy<Value = Case> {
    select(&CHARSETS[..]).prop_flat_map(|charset| {
        let letters: Vec<char> =
            "aaab0 |\t\0\r\r\n\n\x1a".chars().chain(charset.letters).chain(charset.letters).collect();
        let text = |letters: &[char], length| {
            prop::collection::vec(select(letters.to_vec()), length).prop_map(String::from_iter)
        };
        let keys = (text(&letters, 1..3), text(&letters, 0..6), select(letters.clone()), 0..12usize, 1..9usize);
        let rule = (select(&RULES[..]), keys).prop_map(|((name, _), (text, other, char, count, width))| Rule {
            name,
            text,
            other,
            char,
            count,
            width,
        });
        let separator = select(&[None, None, None, Some("|"), Some("aa"), Some("\n"), Some("\r")][..]);
        let input = text(&[&letters[..], &[BAD]].concat(), 0..120);
        (Just(charset), separator, prop::collection::vec(rule, 1..5), input)
            .prop_map(|(charset, separator, rules, text)| Case { charset, separator, rules, text })
    })
}

proptest! {
    #![proptest_config(flatmill_testing::config(3000))]

    #[test]
    fn a_chain_equals_its_twin_in_any_buffers(case in case(), size in 1..40usize) {
        let Case { charset, separator, rules, text } = case;
        let Charset { name, bom, forbidden, .. } = charset;
        let encoding = Encoding::named(name).unwrap();
        let bytes = |text: &str| {
            let parts: Vec<_> = text.split(BAD).map(|part| encoding.encode(part).unwrap()).collect();
            [bom, &parts.join(forbidden)].concat()
        };
        // A BOM decides, whichever Unicode encoding the job names.
        let job = job(if bom.is_empty() { name } else { "utf-16" }, separator, &rules);
        let expected = twin(text.clone(), &rules, separator, encoding);
        for size in [size, 1 << 16] {
            match (&expected, read(&job, &bytes(&text), size)) {
                (Err(index), Err(message)) => {
                    prop_assert!(message.contains(&format!("rule {} (`insert`)", index + 1)), "{message}");
                }
                (expected, found) => prop_assert_eq!(expected.as_deref().map(bytes).ok(), found.ok()),
            }
        }
    }

    #[test]
    fn any_bytes_give_one_result_in_any_buffers(
        case in case(),
        input in prop::collection::vec(select(&b"\0\n\r\x1a0a|\x81\x83\x90\xd8\xdc\xe2\xf0\xff"[..]), 0..60),
        size in 1..12usize,
    ) {
        let job = job(case.charset.name, case.separator, &case.rules);
        prop_assert_eq!(read(&job, &input, size), read(&job, &input, 1 << 16));
    }
}

#[test]
fn an_endless_line_streams_through_the_rules_that_need_not_hold_it() {
    let rules = load(
        "[preprocess]
        rules = [
          { rule = 'replace', old = 'aa', new = 'b' },
          { rule = 'remove_last', count = 9 },
          { rule = 'remove_lines_starting_with', text = 'bc' },
          { rule = 'pad_line_start', length = 9 },
          { rule = 'pad_line_end', length = 9 },
          { rule = 'expand_tabs' },
          { rule = 'uppercase' },
          { rule = 'slice', length = 2 },
        ]",
    );
    let mut input = io::repeat(b'a').take(u64::MAX);
    let mut start = [0; 6];
    rules.apply(&mut input).read_exact(&mut start).unwrap();
    assert_eq!(&start, b"BB\r\nBB");
    assert!(u64::MAX - input.limit() < 4 << 20);
}

#[test]
fn a_rule_that_would_hold_too_much_fails_at_every_read() {
    let rules = load("[preprocess]\nrules = [{ rule = 'remove_last', count = 9000000000 }]");
    let mut prepared = rules.apply(io::repeat(b'a'));
    for _ in 0..2 {
        assert!(prepared.read(&mut [0]).unwrap_err().to_string().contains("rule 1 (`remove_last`)"));
    }
    assert_eq!(read(&rules, b"short", 2).unwrap(), b"");
    assert_eq!(read(&rules.first(0), b"short", 2).unwrap(), b"short");
}
