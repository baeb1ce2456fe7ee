use flatmill_core::job::Source;

use super::{Draft, Table};
use crate::layout::FileNames;

#[test]
fn a_draft_is_printed_in_order_aligned_and_commented() {
    let mut draft = Draft::default();
    let mut code = Table::named("code").with("width", 10).with("required", true);
    code.remark("the key");
    let mut days = Table::named("day").with("repeat", 2).with("fields", vec![Table::named("n").with("width", 1)]);
    days.comment("One for each day.");
    let amount = Table::named("amount").with("width", 5).with("type", "integer");
    draft.table("errors").set("extra_data", Table::default().with("action", "null"));
    draft.push("record", Table::default().with("fields", vec![code, amount, days]));
    draft.input().set_because("header_lines", 1, "assumed");
    draft.title("A title.");
    draft.note(7, "left out");
    let imported = draft.finish(&FileNames::one("a.txt")).unwrap();
    let expected = r#"# A title.
#
# To check:
# - line 7: left out

[input]
header_lines = 1  # assumed

[[record]]
fields = [
  { name = "code",   width = 10, required = true },   # the key
  { name = "amount", width = 5,  type = "integer" },
  # One for each day.
  { name = "day",    repeat = 2, fields = [
    { name = "n", width = 1 },
  ] },
]

[errors]
extra_data = { action = "null" }
"#;
    assert_eq!(imported.job, expected);
    assert_eq!(imported.warnings, ["a.txt, line 7: left out"]);
}

#[test]
fn any_text_stays_text_in_values_and_comments() {
    for text in ["a\"b", "a'b\\\"", "x\n[output]\nto = 'y'", "\0\u{1b}\u{7f}\u{202E}\r\t", "\\d+ # é"] {
        let mut field = Table::named(text).with("width", 1);
        field.comment(text).remark(text);
        let mut draft = Draft::default();
        draft.push("record", Table::default().with("fields", vec![field]));
        draft.note(1, text);
        let job =
            Source { name: String::new(), text: draft.finish(&FileNames::one(text)).unwrap().job }.parse().unwrap();
        assert_eq!(job.record[0].fields[0].name.as_deref(), Some(text));
        assert!(job.output.to.is_none());
    }
}

#[test]
fn a_job_that_does_not_load_is_refused_at_the_layouts_line() {
    let mut draft = Draft::default();
    draft.push("record", Table::default().with("fields", vec![Table::named("a").with("width", 0).at(12)]));
    let message = draft.finish(&FileNames::one("a.txt")).unwrap_err().to_string();
    assert!(message.starts_with("a.txt, line 12: ") && message.contains("width"), "{message}");
}

#[test]
fn a_refusal_with_no_line_in_the_layout_names_only_the_file() {
    let message = Draft::default().finish(&FileNames::one("a.txt")).unwrap_err().to_string();
    assert!(message.starts_with("a.txt: this gives no valid job: a job needs"), "{message}");
}
