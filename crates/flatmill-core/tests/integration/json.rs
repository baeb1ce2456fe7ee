//! Compares JSON input with serde_json on random texts, and reads its rejects and `source` again.

use std::sync::Arc;

use crate::common::{Dice, POOLS, runner};
use flatmill_core::encoding::Encoding;
use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::CopyKind;
use flatmill_core::value::column::value_at;
use proptest::prelude::any;
use proptest::test_runner::{Config, TestRunner};
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value, json};

/// The rows of the two record types: orders, and their quantities.
type Rows = [Vec<Vec<String>>; 2];

struct Outcome {
    rows: Rows,
    copy: Vec<u8>,
    stop: Option<String>,
}

/// Runs a job at a random block size. With `CopyKind::Source`, there are no rows.
fn read(job: &str, input: &[u8], copies: CopyKind, dice: &mut Dice) -> Outcome {
    let job = if copies == CopyKind::Source { format!("output.format = 'source'\n{job}") } else { job.into() };
    let source = Source::new("job".into(), job.into()).unwrap();
    let plan = source.parse().and_then(|job| Plan::new(&source, job)).unwrap_or_else(|error| panic!("{error}"));
    let block_bytes = dice.pick(&[1, 2, 7, 40, 200, 1 << 16]);
    let options = Options { block_bytes, excerpts: true, ..Options::new(POOLS[dice.below(3)].clone()) };
    let mut rows = Rows::default();
    let mut copy = plan.copy_file(copies);
    let mut stop = None;
    for settled in Reading::new(Arc::new(plan), "input", input, options) {
        let Ok(settled) = settled.map_err(|error| stop = Some(error.to_string())) else { break };
        copy.write(&settled, || Ok(Vec::new())).unwrap();
        for (batch, rows) in settled.batches.iter().zip(&mut rows) {
            let row = |row| batch.columns().iter().map(|column| value_at(column, row).to_string()).collect();
            rows.extend((0..batch.num_rows()).map(row));
        }
    }
    Outcome { rows, copy: copy.close().unwrap().unwrap_or_default(), stop }
}

const REJECTS: CopyKind = CopyKind::Rejects { context: true };

/// The top values of a text. The test fails if it is not JSON.
fn parse_top_values(text: &str) -> Vec<Value> {
    Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().unwrap_or_else(|error| panic!("{error}: {text}"))
}

/// JSON with random spaces and escapes.
fn random_spelling(value: &Value, dice: &mut Dice) -> String {
    let space = |dice: &mut Dice| dice.rarely(4, &[" ", "\n", "\r\n  ", "\t"]);
    let text = match value {
        Value::String(text) if dice.one_in(3) => {
            format!("\"{}\"", text.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect::<String>())
        }
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| random_spelling(item, dice)).collect();
            format!("[{}{}]", items.join(","), space(dice))
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members
                .iter()
                .map(|(key, value)| random_spelling(&json!(key), dice) + ":" + &random_spelling(value, dice))
                .collect();
            let rotation = dice.below(members.len() + 1);
            members.rotate_left(rotation);
            format!("{{{}{}}}", members.join(","), space(dice))
        }
        other => other.to_string(),
    };
    [space(dice), &text, space(dice)].concat()
}

fn text(dice: &mut Dice) -> Value {
    let size = dice.pick(&[1, 2, 5, 40]);
    json!(dice.text("ab ,:[]}\"\\/\n\tポ表", size))
}

fn random_value(dice: &mut Dice, depth: usize) -> Value {
    match dice.below(if depth == 0 { 3 } else { 5 }) {
        0 => text(dice),
        1 => json!(dice.pick(&[0.0, -1.5, 2e30, 1e-7])),
        2 => [json!(true), json!(false), json!(null), json!(10)][dice.below(4)].clone(),
        3 => (0..dice.below(3)).map(|_| random_value(dice, depth - 1)).collect(),
        _ => object(dice, [("id", &text), ("", &text), ("x", &|dice| random_value(dice, depth - 1))]),
    }
}

/// Makes a random value.
type MakeValue<'a> = &'a dyn Fn(&mut Dice) -> Value;

/// An object that has most of these members.
fn object<const N: usize>(dice: &mut Dice, members: [(&str, MakeValue<'_>); N]) -> Value {
    members.map(|(key, make)| (key, make(dice))).into_iter().filter(|_| !dice.one_in(5)).collect()
}

/// One value, or arrays of them.
fn one_or_arrays(dice: &mut Dice, make: MakeValue<'_>) -> Value {
    match dice.below(6) {
        0 => make(dice),
        1 => (0..dice.below(3)).map(|_| one_or_arrays(dice, make)).collect(),
        _ => (0..dice.below(4)).map(|_| make(dice)).collect(),
    }
}

fn order(dice: &mut Dice) -> Value {
    let quantity = |dice: &mut Dice| if dice.one_in(8) { json!("bad") } else { json!(dice.below(2000)) };
    let note = |dice: &mut Dice| if dice.one_in(4) { Value::Null } else { text(dice) };
    let more = |dice: &mut Dice| object(dice, [("表", &note), ("other", &text)]);
    object(
        dice,
        [
            ("id", &text),
            ("more", &more),
            ("n", &|dice| one_or_arrays(dice, &quantity)),
            ("z", &|dice| random_value(dice, 2)),
        ],
    )
}

/// A value itself or, for an array, its items and those of arrays in it.
fn items(value: &Value) -> Vec<&Value> {
    value.as_array().map_or(vec![value], |array| array.iter().flat_map(items).collect())
}

fn values_under<'a>(value: &'a Value, key: &str) -> Vec<&'a Value> {
    if value[key].is_null() { Vec::new() } else { items(&value[key]) }
}

/// How a random case is set up.
#[derive(Clone, Copy)]
struct Scenario {
    /// Whether the orders stand under a key, and not at the top.
    is_wrapped: bool,
    /// Whether a bad quantity takes its order with it.
    rejects_whole_order: bool,
}

/// The clean rows and the rejected ones, worked out from the values that serde_json holds.
fn expected_rows(tops: &[Value], Scenario { is_wrapped, rejects_whole_order }: Scenario) -> (Rows, Rows) {
    let mut clean = Rows::default();
    let mut rejected = Rows::default();
    let tops = tops.iter().flat_map(items);
    for order in tops.flat_map(|top| if is_wrapped { values_under(top, "orders") } else { vec![top] }) {
        let id = order["id"].as_str().unwrap_or_default().to_owned();
        let row = vec![id.clone(), order["more"]["表"].as_str().unwrap_or("none").into()];
        let is_bad = values_under(order, "n").iter().any(|n| n.is_string());
        clean[0].extend((!is_bad || !rejects_whole_order).then(|| row.clone()));
        rejected[0].extend(is_bad.then_some(row));
        for n in values_under(order, "n") {
            let rows = if n.is_string() || (is_bad && rejects_whole_order) { &mut rejected } else { &mut clean };
            rows[1].push(vec![id.clone(), n.as_str().map_or(n.to_string(), String::from)]);
        }
    }
    (clean, rejected)
}

#[test]
fn records_rejects_and_source_are_those_of_the_twin() {
    let case = |seed: u64| {
        let dice = &mut Dice::new(seed);
        let is_wrapped = dice.one_in(2);
        let rejects_whole_order = dice.one_in(2);
        let name = dice.pick(&["utf-8", "utf-16le", "shift_jis"]);
        let orders = |dice: &mut Dice| one_or_arrays(dice, &order);
        let wrapper = |dice: &mut Dice| json!({ "a": random_value(dice, 2), "orders": orders(dice), "z": text(dice) });
        let top = |dice: &mut Dice| if is_wrapped { one_or_arrays(dice, &wrapper) } else { orders(dice) };
        let tops: Vec<_> = (0..dice.below(4)).map(|_| top(dice)).collect();
        let text: String = tops.iter().map(|top| random_spelling(top, dice) + "\n").collect();
        let job = |kind: &str, repair: &str| {
            format!(
                "input = {{ format = 'json', encoding = '{name}' }}\ndefaults.keep_spaces = true\n{}\n\
                 [[record]]\nname = 'o'\npath = '{}'\nfields = [{{ name = 'id' }}, {{ name = 'note', path = 'more/表'{repair} }}]\n\
                 [[record]]\nname = 'n'\nparent = 'o'\npath = 'n'\n\
                 fields = [{{ name = 'of', value = 'o.id' }}, {{ name = 'n', path = '.', type = '{kind}' }}]",
                if rejects_whole_order { "" } else { "cleanse.document = 'record'" },
                if is_wrapped { "/orders" } else { "/" },
            )
        };
        let encoding = Encoding::named(name).unwrap();
        let repair = ", if_empty.default = 'none'";
        let input = encoding.encode(&text).unwrap();
        let (clean, rejected) = expected_rows(&tops, Scenario { is_wrapped, rejects_whole_order });

        let first = read(&job("integer", repair), &input, REJECTS, dice);
        assert_eq!((&first.rows, first.stop), (&clean, None), "{text}");
        parse_top_values(&encoding.decode_lossy(&first.copy));
        let again = read(&job("string", repair), &first.copy, REJECTS, dice);
        assert_eq!((again.rows, again.stop), (rejected, None), "{text}");

        let source = read(&job("integer", repair), &input, CopyKind::Source, dice).copy;
        parse_top_values(&encoding.decode_lossy(&source));
        let again = read(&job("string", ""), &source, REJECTS, dice);
        assert_eq!((again.rows, again.stop), (clean, None), "{text}");
        assert_eq!(read(&job("string", ""), &input, CopyKind::Source, dice).copy, input, "{text}");

        let cut = read(&job("integer", repair), &input[..dice.below(input.len() + 1)], REJECTS, dice);
        parse_top_values(&encoding.decode_lossy(&cut.copy));
        Ok(())
    };
    // Each case is six runs.
    let usual = runner().config().clone();
    TestRunner::new(Config { cases: usual.cases / 4, ..usual }).run(&any::<u64>(), case).unwrap();
}

#[test]
fn a_damaged_text_stops_exactly_if_serde_json_refuses_it() {
    let job = "input.format = 'json'\n[[record]]\npath = '/'\nfields = [{ name = 'id' }]";
    let case = |seed: u64| {
        let dice = &mut Dice::new(seed);
        let mut text =
            random_spelling(&json!([random_value(dice, 3), random_value(dice, 1)]), dice).trim().as_bytes().to_vec();
        for _ in 0..dice.below(3) {
            let at = 1 + dice.below(text.len() - 1);
            let new =
                dice.rarely(2, &[",", "\"", "\\", "\\u", "0", "-", ".", "e", "+", ":", "{", "}", "[", "t", "\u{1}"]);
            text.splice(at..at + dice.below(2), new.bytes());
        }
        let refusal = Deserializer::from_slice(&text).into_iter::<IgnoredAny>().find_map(Result::err);
        let stop = read(job, &text, REJECTS, dice).stop;
        let text = String::from_utf8_lossy(&text);
        assert_eq!(stop.is_some(), refusal.is_some(), "{text}: {stop:?}, {refusal:?}");
        Ok(())
    };
    runner().run(&any::<u64>(), case).unwrap();
}

#[test]
fn keys_in_another_case_are_rejected_and_read_once_corrected() {
    let job = "input.format = 'json'\n[[record]]\npath = '/day/orders'\nfields = [{ name = 'id', path = 'head/id' }]";
    for seed in flatmill_testing::seeds(200) {
        let dice = &mut Dice::new(seed);
        let mut text = String::new();
        // The ids that are read at once, and those that are rejected first.
        let mut ids = [Vec::new(), Vec::new()];
        for id in 0..8 {
            let key = if id == 0 { "absent" } else { dice.pick(&["day", "orders", "head", "id", "absent", "absent"]) };
            let line = json!({ "day": { "orders": [{ "head": { "id": id } }] } }).to_string();
            text += &format!("{}{}\n", dice.rarely(3, &["\u{FEFF}"]), line.replace(key, &key.to_uppercase()));
            ids[usize::from(key != "absent")].push(vec![id.to_string()]);
        }
        let first = read(job, text.as_bytes(), REJECTS, dice);
        let again = read(job, &first.copy.to_ascii_lowercase(), REJECTS, dice);
        assert_eq!([&first.rows[0], &again.rows[0]], ids.each_ref(), "{text}");
        assert_eq!((first.stop, again.stop), (None, None), "{text}");
    }
}
