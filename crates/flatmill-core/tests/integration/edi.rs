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

/// An item, and its quantity unless that is invalid.
type Line = (String, Option<usize>);

struct Interchange {
    /// Of components, of elements, and the terminator.
    separators: [char; 3],
    line_end: &'static str,
    /// Each group's messages, and each message's lines.
    groups: Vec<Vec<Vec<Line>>>,
}

struct Case {
    x12: bool,
    encoding: &'static str,
    /// The job's `[cleanse]`.
    cleanse: &'static str,
    interchanges: Vec<Interchange>,
}

fn some<T>(dice: &mut Dice, make: impl Fn(&mut Dice) -> T) -> Vec<T> {
    (0..=dice.below(3)).map(|_| make(dice)).collect()
}

impl Case {
    fn new(dice: &mut Dice) -> Case {
        let (x12, encoding) =
            (dice.one_in(2), dice.pick(&["utf-8", "utf-8", "latin1", "cp037", "utf-16le", "shift_jis"]));
        // In Shift JIS, the second byte of the kana is that of a bar.
        let alphabet =
            format!("ab{}{}", if encoding == "shift_jis" { 'ポ' } else { 'é' }, if x12 { "" } else { "?+:'|*!" });
        let line = |dice: &mut Dice| (dice.text(&alphabet, 3), (!dice.one_in(6)).then(|| dice.below(3)));
        let interchanges = some(dice, |dice| Interchange {
            separators: dice.pick(&[[':', '+', '\''], ['>', '*', '!'], [':', '|', '\n']]),
            line_end: dice.pick(&["", "\n", "\r\n"]),
            groups: some(dice, |dice| some(dice, |dice| some(dice, line))),
        });
        Case { x12, encoding, cleanse: dice.pick(&["", "document = 'record'"]), interchanges }
    }

    fn is_clean(&self, line: &Line, message: &[Line]) -> bool {
        line.1.is_some() && (!self.cleanse.is_empty() || message.iter().all(|line| line.1.is_some()))
    }

    /// The file of the lines that are clean, or of those that are not, or of all.
    fn text(&self, clean: Option<bool>) -> String {
        let mut out = String::new();
        for (sender, Interchange { separators: [component, element, end], line_end, groups }) in
            self.interchanges.iter().enumerate()
        {
            let segment = |x12: String, edifact: String| {
                format!("{}{end}{line_end}", if self.x12 { x12 } else { edifact }.replace('_', &element.to_string()))
            };
            let escaped =
                |c: char| ['?', *component, *element, *end].contains(&c).then_some('?').into_iter().chain([c]);
            let line = |(item, quantity): &Line| {
                let item: String = item.chars().flat_map(escaped).collect();
                let text =
                    format!("LIN_{item}{component}EN_{}", quantity.map_or("x".into(), |number| number.to_string()));
                segment(text.clone(), text) + &segment("PID_F".into(), "IMD_F".into())
            };
            let message = |(id, all): (usize, &Vec<Line>)| {
                let is_kept = |line: &&Line| clean.is_none_or(|clean| clean == self.is_clean(line, all));
                let lines: Vec<_> = all.iter().filter(is_kept).map(line).collect();
                let count = 2 * lines.len() + 2;
                let header = segment(format!("ST_850_{id}"), format!("UNH_{id}_ORDERS"));
                let trailer = segment(format!("SE_{count}_{id}"), format!("UNT_{count}_{id}"));
                (!lines.is_empty()).then(|| header + &lines.concat() + &trailer)
            };
            let group = |(id, all): (usize, &Vec<Vec<Line>>)| {
                let messages: Vec<_> = all.iter().enumerate().filter_map(message).collect();
                let (count, header) =
                    (messages.len(), segment(format!("GS_PO_S_R_1_1_{id}"), format!("UNG_O_S_R_1_{id}")));
                let trailer = segment(format!("GE_{count}_{id}"), format!("UNE_{count}_{id}"));
                (count > 0).then(|| header + &messages.concat() + &trailer)
            };
            let groups: Vec<_> = groups.iter().enumerate().filter_map(group).collect();
            if let count @ 1.. = groups.len() {
                let isa = format!("ISA_00__00__ZZ_{sender}_ZZ_R_1_1_U_00401_7_0_T_{component}");
                out += &segment(isa, format!("UNA{component}_.? {end}UNB_UNOY_{sender}_R_1_7"));
                out += &(groups.concat() + &segment(format!("IEA_{count}_7"), format!("UNZ_{count}_7")));
            }
        }
        out
    }

    fn rows(&self) -> Vec<String> {
        let mut rows = Vec::new();
        for (sender, interchange) in self.interchanges.iter().enumerate() {
            for message in interchange.groups.iter().flatten() {
                let clean = message.iter().filter(|line| self.is_clean(line, message));
                // No field names a component, so X12 gives the whole element.
                let rest = if self.x12 { format!("{}EN", interchange.separators[0]) } else { String::new() };
                rows.extend(clean.map(|(item, quantity)| format!("{sender} {item}{rest} {}", quantity.unwrap())));
            }
        }
        rows
    }

    /// The rows, the rejects or the `source`, and whether the run stopped.
    fn read(&self, input: &[u8], copies: CopyKind, dice: &mut Dice) -> (Vec<String>, String, bool) {
        let (format, header, element) = if self.x12 { ("x12", "ISA", 6) } else { ("edifact", "UNB", 2) };
        let job = format!(
            "[input]\nformat = '{format}'\nencoding = '{}'\n[cleanse]\n{}\n[output]\n{}\n\
             [[record]]\nname = 'outer'\nsegment = '{header}'\nfields = [{{ name = 's', element = {element}, hidden = true }}]\n\
             [[record]]\nname = 'line'\nparent = 'outer'\nsegment = 'LIN'\nfields = [{{ name = 's', value = 'outer.s' }}, \
             {{ name = 'item', element = 1 }}, {{ name = 'n', element = 2, type = 'integer' }}]",
            self.encoding,
            self.cleanse,
            if copies == CopyKind::Source { "format = 'source'" } else { "" },
        );
        let source = Source::new("job".into(), job.into()).unwrap();
        let plan = source.parse().and_then(|job| Plan::new(&source, job)).unwrap_or_else(|error| panic!("{error}"));
        let (block_bytes, pool) = (dice.pick(&[1, 7, 90, 400, 9_000]), POOLS[dice.below(3)].clone());
        let options = Options { block_bytes, excerpts: true, ..Options::new(pool) };
        let (mut rows, mut file, mut stopped) = (Vec::new(), plan.copy_file(copies), false);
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
        (
            rows,
            Encoding::named(self.encoding).unwrap().decode_lossy(&file.close().unwrap().unwrap_or_default()),
            stopped,
        )
    }
}

#[test]
fn orders_are_read_as_they_were_written() {
    const REJECTS: CopyKind = CopyKind::Rejects { context: true };
    let check = |seed| {
        let dice = &mut Dice::new(seed);
        let case = Case::new(dice);
        let encode = |text: &str| Encoding::named(case.encoding).unwrap().encode(text).unwrap();
        let (text, rows) = (case.text(None), case.rows());
        let input = encode(&text);
        assert_eq!(case.read(&input, REJECTS, dice), (rows.clone(), case.text(Some(false)), false), "{text}");
        assert_eq!(case.read(&input, CopyKind::Source, dice), (vec![], case.text(Some(true)), false), "{text}");

        if case.interchanges.iter().all(|interchange| interchange.separators[2] != '\n') {
            let chars: Vec<_> = text.chars().collect();
            let wrapped: String =
                chars.chunks(1 + dice.below(80)).map(|line| String::from_iter(line) + "\r\n").collect();
            let (found, _, stopped) = case.read(&encode(&wrapped), REJECTS, dice);
            assert_eq!((found, stopped), (rows.clone(), false), "{wrapped}");
        }

        let mut damaged = input[..dice.below(input.len())].to_vec();
        let (found, rejects, stopped) = case.read(&damaged, REJECTS, dice);
        let left = Encoding::named(case.encoding).unwrap().decode_lossy(&damaged);
        let is_whole = |tag| left.matches(if case.x12 { "ISA" } else { "UNA" }).count() == left.matches(tag).count();
        assert!(rows.starts_with(&found) && (stopped || is_whole(if case.x12 { "IEA" } else { "UNZ" })), "{left}");
        // The rejects before a stop are whole interchanges.
        assert!(!case.read(&encode(&rejects), REJECTS, dice).2, "{left}");
        // A hole must not cause a panic.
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
