//! Writes random orders as XML in many spellings, and expects their values, rejects and `source` back.

use std::sync::Arc;

use crate::common::{Dice, POOLS};
use flatmill_core::encoding::Encoding;
use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::CopyKind;
use flatmill_core::value::column::value_at;

const JOB: &str = r#"
[[record]]
name = "head"
path = "/list/day/order"
fields = [{ name = "id", path = "@id" }, { name = "who", path = "a_customer_with_a_long_name/name", if_empty = { default = "<&é東>" } }]
[[record]]
name = "item"
parent = "head"
path = "items/item"
fields = [{ name = "id", value = "head.id" }, { name = "n", type = "integer" }, { name = "unit", path = "n/@unit", if_empty = { default = "'\"" } }]
[input]
format = "xml"
"#;

/// The rows of the two record types: heads, and items.
type Rows = [Vec<Vec<String>>; 2];

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    rows: Rows,
    /// The line of each problem.
    lines: Vec<u64>,
    rejects: Vec<u8>,
    source: Vec<u8>,
    stopped: bool,
}

fn plan(more: &str) -> Arc<Plan> {
    let source = Source::new("job".into(), format!("{JOB}{more}").into()).unwrap();
    Arc::new(source.parse().and_then(|job| Plan::new(&source, job)).unwrap_or_else(|error| panic!("{error}")))
}

fn read(plan: &Arc<Plan>, input: &[u8], dice: &mut Dice) -> Outcome {
    let options = Options {
        block_bytes: dice.pick(&[1, 2, 7, 40, 300, 1 << 16]),
        excerpts: true,
        ..Options::new(POOLS[dice.below(3)].clone())
    };
    let mut files = [CopyKind::Rejects { context: true }, CopyKind::Source].map(|kind| plan.copy_file(kind));
    let mut outcome = Outcome::default();
    for settled in Reading::new(plan.clone(), "input", input, options) {
        let Ok(settled) = settled else {
            outcome.stopped = true;
            break;
        };
        files.iter_mut().for_each(|file| _ = file.write(&settled, || Ok(Vec::new())).unwrap());
        for (rows, batch) in outcome.rows.iter_mut().zip(&settled.batches) {
            let row = |row| batch.columns().iter().map(|column| value_at(column, row).to_string()).collect();
            rows.extend((0..batch.num_rows()).map(row));
        }
        outcome.lines.extend(settled.problems.iter().map(|problem| problem.line()));
    }
    [outcome.rejects, outcome.source] = files.map(|mut file| file.close().unwrap().unwrap_or_default());
    outcome
}

/// Where a value is written.
#[derive(Clone, Copy, PartialEq)]
enum ValueHolder {
    Element,
    Attribute,
}

/// Writes a random input, and keeps what reading it should give.
struct InputWriter<'a> {
    dice: &'a mut Dice,
    text: String,
    line_end: &'static str,
    prefix: &'static str,
    /// Whether `source` has nothing to change.
    is_clean: bool,
    /// The rows that are expected if the document is the whole order, and those if it is the single record.
    rows: [Rows; 2],
    /// The line of each expected problem.
    lines: Vec<u64>,
}

impl InputWriter<'_> {
    fn tag(&mut self, tag: &str) {
        let (slash, tag) = tag.strip_prefix('/').map_or(("", tag), |tag| ("/", tag));
        self.text += &format!("<{slash}{}{tag}{}>", self.prefix, self.dice.rarely(5, &[" ", self.line_end]));
    }

    /// Sometimes writes something that no path names.
    fn noise(&mut self) {
        let other = "<other a='>' b=\"&lt;\"><n>x]]</n><order/>&#65;</other >";
        self.text += self.dice.rarely(2, &[self.line_end, "  ", "<!-- <n>-</n> -->", "<?pi <a> ? ?>", other]);
    }

    /// Writes a random value in a random spelling, and returns it.
    fn value(&mut self, holder: ValueHolder) -> String {
        let in_attribute = holder == ValueHolder::Attribute;
        let size = self.dice.below(20);
        let value = format!("a{}z", self.dice.text("ab é<&>\"']\n\t", size));
        for c in value.chars() {
            let spelled = match (c, self.dice.below(8)) {
                (_, 0) => format!("&#x{:X};", u32::from(c)),
                (_, 1) if !in_attribute => format!("<![CDATA[{}]]><!---->", c.to_string().replace('\n', self.line_end)),
                (' ', 2) if in_attribute => self.line_end.into(),
                ('\n' | '\t', _) if in_attribute => format!("&#{};", u32::from(c)),
                ('\n', _) => self.line_end.into(),
                ('<', _) => "&lt;".into(),
                ('>', _) => "&gt;".into(),
                ('&', _) => "&amp;".into(),
                ('"', _) => "&quot;".into(),
                _ => c.into(),
            };
            self.text += &spelled;
        }
        value
    }

    fn order(&mut self, id: &str) {
        self.tag(&format!("order xmlns:id='x' id = '{id}'"));
        let mut items = Vec::new();
        let mut is_bad = false;
        self.tag("items");
        for _ in 0..self.dice.below(4) {
            self.noise();
            self.tag("item");
            self.text += "<n";
            let unit = if self.dice.one_in(8) {
                self.is_clean = false;
                "'\"".into()
            } else {
                self.text += " unit=\"";
                let unit = self.value(ValueHolder::Attribute);
                self.text += "\"";
                unit
            };
            let pad = self.dice.rarely(8, &[" \t", self.line_end]);
            let number = self.dice.pick(&["1", "22", "-3", "4", "5", "x"]);
            self.text += &format!(">{pad}");
            if number == "x" {
                self.lines.push(1 + self.text.matches(self.line_end).count() as u64);
            } else {
                items.push(vec![id.into(), number.into(), unit]);
            }
            is_bad |= number == "x";
            self.is_clean &= number != "x" && pad.is_empty();
            self.text += &format!("{number}{pad}</n>");
            self.tag("/item");
        }
        self.tag("/items");
        self.noise();
        let who = if self.dice.one_in(5) {
            self.text += self.dice.pick(&[
                "",
                "<a_customer_with_a_long_name/>",
                "<a_customer_with_a_long_nose><name>x</name></a_customer_with_a_long_nose>",
            ]);
            self.is_clean = false;
            "<&é東>".into()
        } else {
            ["a_customer_with_a_long_name", "name"].into_iter().for_each(|tag| self.tag(tag));
            let who = self.value(ValueHolder::Element);
            ["/name", "/a_customer_with_a_long_name"].into_iter().for_each(|tag| self.tag(tag));
            who
        };
        self.tag("/order");
        for [heads, item_rows] in &mut self.rows[usize::from(is_bad)..] {
            heads.push(vec![id.into(), who.clone()]);
            item_rows.extend(items.clone());
        }
    }
}

#[test]
fn values_rejects_and_source_come_back_at_any_block_size() {
    let documents = ["", "[cleanse]\ndocument = { key = 'who' }\n", "[cleanse]\ndocument = 'record'\n"];
    let plans = documents.map(|more| [plan(more), plan(&format!("{more}[output]\nformat = 'source'"))]);
    for seed in flatmill_testing::seeds(600) {
        let mut dice = Dice::new(seed);
        let line_end = dice.pick(&["\n", "\r\n", "\r"]);
        let prefix = dice.pick(&["", "p:"]);
        let name = dice.pick(&["UTF-8", "UTF-8", "ISO-8859-1", "UTF-16LE", "UTF-16BE", "IBM037", "GB18030"]);
        let bom = if name.starts_with("UTF") { dice.rarely(2, &["\u{FEFF}"]) } else { "" };
        let doctype = dice.rarely(3, &["<!DOCTYPE list [<!ENTITY a ']>'><!-- ' -->]>", "<!-- first -->"]);
        let text = format!("{bom}<?xml version='1.0' encoding='{name}'?>{line_end}{doctype}");
        let mut writer = InputWriter {
            dice: &mut dice,
            text,
            line_end,
            prefix,
            is_clean: true,
            rows: [Rows::default(), Rows::default()],
            lines: Vec::new(),
        };
        writer.tag("list xmlns:p='urn:p'");
        let mut has_others = false;
        for day in 0..writer.dice.below(4) {
            writer.tag("day");
            for order in 0..writer.dice.below(4) {
                writer.noise();
                has_others |= writer.text.ends_with("</other >");
                writer.order(&format!("{day}-{order}"));
            }
            writer.tag("/day");
            writer.noise();
        }
        writer.tag("/list");
        let InputWriter { text, is_clean, rows, lines, .. } = writer;
        let encoding = Encoding::named(name).unwrap();
        let input = encoding.encode(&format!("{text}{}", dice.rarely(2, &[line_end, "<!-- last -->"]))).unwrap();

        let document = dice.below(3);
        let [plan, copying] = &plans[document];
        let outcome = read(plan, &input, &mut dice);
        assert_eq!((outcome.stopped, &outcome.lines), (false, &lines), "{seed}: {text}");
        assert!(document == 1 || outcome.rows == rows[document / 2], "{seed}: {text}\n{:?}", outcome.rows);
        assert_eq!(outcome, read(plan, &input, &mut dice), "{seed}: {text}");

        let again = read(plan, &outcome.rejects, &mut dice);
        assert_eq!((again.stopped, again.lines.len()), (false, lines.len()), "{seed}: {text}");
        assert!(again.rows[1].is_empty() && again.rejects == outcome.rejects, "{seed}: {text}");

        let Outcome { source, rejects, .. } = read(copying, &input, &mut dice);
        assert_eq!(rejects, outcome.rejects, "{seed}: {text}");
        // If every order is rejected, only the other elements are left in their place.
        let stopped = has_others && outcome.rows[0].is_empty();
        assert_eq!(
            read(plan, &source, &mut dice),
            Outcome { rows: outcome.rows, stopped, ..Outcome::default() },
            "{seed}: {text}"
        );
        assert!(!is_clean || source == input, "{seed}: {text}");
        assert_eq!(read(copying, &source, &mut dice).source, source, "{seed}: {text}");

        let cut = read(plan, &input[..4 + dice.below(encoding.encode(&text).unwrap().len() - 4)], &mut dice);
        assert!(cut.stopped && !read(plan, &cut.rejects, &mut dice).stopped, "{seed}: {text}");
    }
}

#[test]
fn names_in_another_case_are_rejected_and_read_once_corrected() {
    let plan = plan("[errors]\nunknown_record.action = 'discard'\n");
    let order = |id: usize| format!("<order id='{id}'><items><item><n>{id}</n></item></items></order>");
    for seed in flatmill_testing::seeds(200) {
        let dice = &mut Dice::new(seed);
        let mut text = format!("<list><day>{}</day>", order(0));
        // The ids that are read at once, and those that are rejected first.
        let mut ids = [vec!["0".to_owned()], Vec::new()];
        for id in 1..8 {
            let name = dice.pick(&["day", "order", "items", "item", "n", "absent", "absent"]);
            let mut day = format!("<day>{}</day>", order(id));
            for tag in [format!("<{name}>"), format!("<{name} "), format!("</{name}>")] {
                day = day.replace(&tag, &tag.to_uppercase());
            }
            text += &day;
            ids[usize::from(name != "absent")].push(id.to_string());
        }
        let numbers = |outcome: &Outcome| outcome.rows[1].iter().map(|row| row[1].clone()).collect::<Vec<_>>();
        let first = read(&plan, format!("{text}</list>").as_bytes(), dice);
        let again = read(&plan, &first.rejects.to_ascii_lowercase(), dice);
        assert_eq!([numbers(&first), numbers(&again)], ids, "{text}");
        assert_eq!((first.lines.len(), first.stopped, again.stopped), (ids[1].len(), false, false), "{text}");
    }
}
