//! Writes random orders as EDI, and compares rows, rejects and `source` with what was written.

use std::sync::Arc;

use crate::common::{Dice, POOLS, runner};
use flatmill_core::blocks::CopyKind;
use flatmill_core::encoding::Encoding;
use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::run::{Options, Reading};
use flatmill_core::value::column::value_at;
use proptest::prelude::any;
use proptest::test_runner::{Config, TestRunner};

/// One line of an order.
struct Line {
    item: String,
    /// `None` is written as an invalid number.
    quantity: Option<usize>,
}

type Message = Vec<Line>;
type Group = Vec<Message>;

#[derive(Clone, Copy)]
struct Separators {
    component: char,
    element: char,
    terminator: char,
}

struct Interchange {
    separators: Separators,
    line_end: &'static str,
    groups: Vec<Group>,
}

struct Case {
    x12: bool,
    encoding: &'static str,
    /// The job's `[cleanse]`.
    cleanse: &'static str,
    interchanges: Vec<Interchange>,
}

/// Which lines a file has.
#[derive(Clone, Copy)]
enum Lines {
    All,
    Clean,
    Rejected,
}

/// The rows, the text of the rejects or of the `source`, and whether the run stopped.
type Outcome = (Vec<String>, String, bool);

fn one_to_three<T>(dice: &mut Dice, make: impl Fn(&mut Dice) -> T) -> Vec<T> {
    (0..=dice.below(3)).map(|_| make(dice)).collect()
}

/// Writes one interchange. An envelope that would be empty is left out.
struct InterchangeWriter<'a> {
    case: &'a Case,
    interchange: &'a Interchange,
    lines: Lines,
}

impl InterchangeWriter<'_> {
    /// The segment of the case's standard. In both texts, `_` stands for the element separator.
    fn segment(&self, x12: &str, edifact: &str) -> String {
        let Separators { element, terminator, .. } = self.interchange.separators;
        let content = if self.case.x12 { x12 } else { edifact }.replace('_', &element.to_string());
        format!("{content}{terminator}{}", self.interchange.line_end)
    }

    fn line(&self, line: &Line) -> String {
        let Separators { component, element, terminator } = self.interchange.separators;
        let released =
            |c: char| ['?', component, element, terminator].contains(&c).then_some('?').into_iter().chain([c]);
        let item: String = line.item.chars().flat_map(released).collect();
        let quantity = line.quantity.map_or("x".into(), |number| number.to_string());
        let lin = format!("LIN_{item}{component}EN_{quantity}");
        self.segment(&lin, &lin) + &self.segment("PID_F", "IMD_F")
    }

    fn message(&self, id: usize, message: &Message) -> Option<String> {
        let is_written = |line: &&Line| match self.lines {
            Lines::All => true,
            Lines::Clean => self.case.is_clean(line, message),
            Lines::Rejected => !self.case.is_clean(line, message),
        };
        let lines: Vec<_> = message.iter().filter(is_written).map(|line| self.line(line)).collect();
        // Each line has two segments, and the header and the trailer count too.
        let count = 2 * lines.len() + 2;
        let header = self.segment(&format!("ST_850_{id}"), &format!("UNH_{id}_ORDERS"));
        let trailer = self.segment(&format!("SE_{count}_{id}"), &format!("UNT_{count}_{id}"));
        (!lines.is_empty()).then(|| header + &lines.concat() + &trailer)
    }

    fn group(&self, id: usize, group: &Group) -> Option<String> {
        let messages: Vec<_> = group.iter().enumerate().filter_map(|(id, message)| self.message(id, message)).collect();
        let count = messages.len();
        let header = self.segment(&format!("GS_PO_S_R_1_1_{id}"), &format!("UNG_O_S_R_1_{id}"));
        let trailer = self.segment(&format!("GE_{count}_{id}"), &format!("UNE_{count}_{id}"));
        (count > 0).then(|| header + &messages.concat() + &trailer)
    }

    fn interchange(&self, sender: usize) -> Option<String> {
        let Separators { component, terminator, .. } = self.interchange.separators;
        let groups = self.interchange.groups.iter().enumerate();
        let groups: Vec<_> = groups.filter_map(|(id, group)| self.group(id, group)).collect();
        let count = groups.len();
        let header = self.segment(
            &format!("ISA_00__00__ZZ_{sender}_ZZ_R_1_1_U_00401_7_0_T_{component}"),
            &format!("UNA{component}_.? {terminator}UNB_UNOY_{sender}_R_1_7"),
        );
        let trailer = self.segment(&format!("IEA_{count}_7"), &format!("UNZ_{count}_7"));
        (count > 0).then(|| header + &groups.concat() + &trailer)
    }
}

impl Case {
    fn new(dice: &mut Dice) -> Case {
        let x12 = dice.one_in(2);
        let encoding = dice.pick(&["utf-8", "utf-8", "latin1", "cp037", "utf-16le", "shift_jis"]);
        // In Shift JIS, the second byte of this kana is the byte of `|`, which is one of the element separators.
        let non_ascii = if encoding == "shift_jis" { 'ポ' } else { 'é' };
        // Only EDIFACT can have separators in a value.
        let alphabet = format!("ab{non_ascii}{}", if x12 { "" } else { "?+:'|*!" });
        let line = |dice: &mut Dice| Line {
            item: dice.text(&alphabet, 3),
            quantity: (!dice.one_in(6)).then(|| dice.below(3)),
        };
        let interchanges = one_to_three(dice, |dice| Interchange {
            separators: dice.pick(&[
                Separators { component: ':', element: '+', terminator: '\'' },
                Separators { component: '>', element: '*', terminator: '!' },
                Separators { component: ':', element: '|', terminator: '\n' },
            ]),
            line_end: dice.pick(&["", "\n", "\r\n"]),
            groups: one_to_three(dice, |dice| one_to_three(dice, |dice| one_to_three(dice, line))),
        });
        Case { x12, encoding, cleanse: dice.pick(&["", "document = 'record'"]), interchanges }
    }

    /// By default a message is one document, so that one invalid line rejects all its lines.
    fn is_clean(&self, line: &Line, message: &[Line]) -> bool {
        let is_valid = |line: &Line| line.quantity.is_some();
        is_valid(line) && (!self.cleanse.is_empty() || message.iter().all(is_valid))
    }

    fn text(&self, lines: Lines) -> String {
        let write = |(sender, interchange)| InterchangeWriter { case: self, interchange, lines }.interchange(sender);
        self.interchanges.iter().enumerate().filter_map(write).collect()
    }

    /// The rows that the job must give.
    fn rows(&self) -> Vec<String> {
        let mut rows = Vec::new();
        for (sender, interchange) in self.interchanges.iter().enumerate() {
            for message in interchange.groups.iter().flatten() {
                let clean = message.iter().filter(|line| self.is_clean(line, message));
                // No field names a component, so X12 gives the whole element.
                let rest = if self.x12 { format!("{}EN", interchange.separators.component) } else { String::new() };
                rows.extend(
                    clean.map(|Line { item, quantity }| format!("{sender} {item}{rest} {}", quantity.unwrap())),
                );
            }
        }
        rows
    }

    fn plan(&self, copies: CopyKind) -> Plan {
        let format = if self.x12 { "x12" } else { "edifact" };
        let header = if self.x12 { "ISA" } else { "UNB" };
        let sender = if self.x12 { 6 } else { 2 };
        let job = format!(
            "[input]\nformat = '{format}'\nencoding = '{}'\n[cleanse]\n{}\n[output]\n{}\n\
             [[record]]\nname = 'outer'\nsegment = '{header}'\nfields = [{{ name = 's', element = {sender}, hidden = true }}]\n\
             [[record]]\nname = 'line'\nparent = 'outer'\nsegment = 'LIN'\nfields = [{{ name = 's', value = 'outer.s' }}, \
             {{ name = 'item', element = 1 }}, {{ name = 'n', element = 2, type = 'integer' }}]",
            self.encoding,
            self.cleanse,
            if copies == CopyKind::Source { "format = 'source'" } else { "" },
        );
        let source = Source::new("job".into(), job.into()).unwrap();
        source.parse().and_then(|job| Plan::new(&source, job)).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Runs the job with a random size of block and a random pool of threads.
    fn read(&self, input: &[u8], copies: CopyKind, dice: &mut Dice) -> Outcome {
        let plan = self.plan(copies);
        let block_bytes = dice.pick(&[1, 7, 90, 400, 9_000]);
        let pool = POOLS[dice.below(3)].clone();
        let options = Options { block_bytes, excerpts: true, ..Options::new(pool) };
        let mut rows = Vec::new();
        let mut file = plan.copy_file(copies);
        let mut stopped = false;
        for settled in Reading::new(Arc::new(plan), "input", input, options) {
            stopped |= !settled.as_ref().is_ok_and(|settled| settled.stop.is_none());
            let Ok(settled) = settled else { break };
            file.write(&settled, || Ok(Vec::new())).unwrap();
            for batch in &settled.batches {
                let row =
                    |row| batch.columns().iter().map(|column| value_at(column, row).to_string()).collect::<Vec<_>>();
                rows.extend((0..batch.num_rows()).map(|index| row(index).join(" ")));
            }
        }
        let copied = file.close().unwrap().unwrap_or_default();
        (rows, Encoding::named(self.encoding).unwrap().decode_lossy(&copied), stopped)
    }
}

#[test]
fn orders_are_read_as_they_were_written() {
    const REJECTS: CopyKind = CopyKind::Rejects { context: true };
    let check = |seed| {
        let dice = &mut Dice::new(seed);
        let case = Case::new(dice);
        let encode = |text: &str| Encoding::named(case.encoding).unwrap().encode(text).unwrap();
        let text = case.text(Lines::All);
        let rows = case.rows();
        let input = encode(&text);
        assert_eq!(case.read(&input, REJECTS, dice), (rows.clone(), case.text(Lines::Rejected), false), "{text}");
        assert_eq!(case.read(&input, CopyKind::Source, dice), (vec![], case.text(Lines::Clean), false), "{text}");

        // A file may be wrapped anywhere, unless line ends are its terminators.
        if case.interchanges.iter().all(|interchange| interchange.separators.terminator != '\n') {
            let chars: Vec<_> = text.chars().collect();
            let wrapped: String =
                chars.chunks(1 + dice.below(80)).map(|line| String::from_iter(line) + "\r\n").collect();
            let (found, _, stopped) = case.read(&encode(&wrapped), REJECTS, dice);
            assert_eq!((found, stopped), (rows.clone(), false), "{wrapped}");
        }

        // A file that is cut short stops the run, unless it ends with a whole interchange.
        let mut damaged = input[..dice.below(input.len())].to_vec();
        let (found, rejects, stopped) = case.read(&damaged, REJECTS, dice);
        let left = Encoding::named(case.encoding).unwrap().decode_lossy(&damaged);
        let is_whole = |tag| left.matches(if case.x12 { "ISA" } else { "UNA" }).count() == left.matches(tag).count();
        assert!(rows.starts_with(&found) && (stopped || is_whole(if case.x12 { "IEA" } else { "UNZ" })), "{left}");
        // The rejects before a stop are whole interchanges.
        assert!(!case.read(&encode(&rejects), REJECTS, dice).2, "{left}");
        // A file that lacks some bytes in its middle must not cause a panic.
        damaged.extend(&input[dice.below(input.len())..]);
        case.read(&damaged, CopyKind::Source, dice);

        // Documents that span messages do not depend on where blocks end.
        let case = Case { cleanse: dice.pick(&["document = 'outer'", "document = { key = ['n'] }"]), ..case };
        assert_eq!(case.read(&input, REJECTS, dice), case.read(&input, REJECTS, dice), "{text}");
        Ok(())
    };
    let config = runner().config().clone();
    TestRunner::new(Config { cases: config.cases / 4, ..config }).run(&any::<u64>(), check).unwrap();
}
