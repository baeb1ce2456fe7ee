//! Delivery of plans that are put together here, whatever job would give them.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use flatmill_core::error::Result;
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::OutputTable;
use flatmill_io::store::Context;
use jiff::Timestamp;

use super::delivery::Delivery;
use super::settings::Output;
use crate::endpoint::{InputWords, Naming};
use crate::job::Job;

fn job(change: impl FnOnce(&mut Plan)) -> Job {
    let fields = "record = { name = 'a', fields = [{ name = 'n', width = 1, type = 'integer' }] }";
    let mut job = Job::parse(&format!("errors.unparsable_field.action = 'stop'\n{fields}")).unwrap();
    change(Arc::get_mut(&mut job.plan).unwrap());
    job
}

/// Delivers 1 and 2 as rows of table `a`, with 3 between them as a row of `b`.
fn deliver_two_tables(to: &Path) -> Result<()> {
    let pool = Pool::new(None);
    let mut reading = Reading::new(job(|_| {}).plan, "in", &b"1\n2\n3\n"[..], Options::new(pool.clone()));
    let mut settled = reading.next().unwrap()?;
    settled.batches = vec![settled.batches[0].slice(0, 2), settled.batches[0].slice(2, 1)];
    settled.order = vec![0, 1, 0];
    let job = job(|plan| plan.outputs.push(OutputTable { name: "b".into(), ..plan.outputs[0].clone() }));
    let context = Context::default();
    let output = Output::new(&job, Some(to), None, Timestamp::now(), &context)?;
    settled.rendered = output.renderer().unwrap().render(&settled.batches, &settled.order);
    let mut delivery = Delivery::new(&output, Naming::Exact, pool, &context);
    delivery.open(output.endpoints(&InputWords::default()).collect())?;
    delivery.write(&mut settled)?;
    delivery.finish()?;
    delivery.publish()
}

#[test]
fn several_tables_share_json_lines_but_not_a_csv_file() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    deliver_two_tables(&folder.path().join("{record}.csv")).unwrap();
    assert_eq!([read("a.csv"), read("b.csv")], ["n\n1\n2\n", "n\n3\n"]);
    deliver_two_tables(&folder.path().join("all.jsonl")).unwrap();
    let rows = [r#"{"_record":"a","n":1}"#, r#"{"_record":"b","n":3}"#, r#"{"_record":"a","n":2}"#];
    assert_eq!(read("all.jsonl"), rows.join("\n") + "\n");
    let refusal = deliver_two_tables(&folder.path().join("all.csv")).unwrap_err().to_string();
    assert!(refusal.contains("(a, b)") && refusal.contains("--record"), "{refusal}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_stream_that_is_held_back_gets_all_or_nothing() {
    use std::io;
    use std::os::fd::AsRawFd;

    for (input, piped) in [("1\n2\n", "n\n1\n2\n"), ("1\n?\n", "")] {
        let (reader, writer) = io::pipe().unwrap();
        let job = job(|plan| plan.holds_back = true);
        let run = job.run().reader("in", input.as_bytes()).rejects("/dev/null");
        let outcome = run.output(format!("/dev/fd/{}", writer.as_raw_fd())).execute();
        drop(writer);
        assert_eq!((outcome.is_ok(), &*io::read_to_string(reader).unwrap()), (!piped.is_empty(), piped));
    }
}
