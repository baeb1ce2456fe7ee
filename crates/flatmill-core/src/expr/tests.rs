use super::*;
use crate::value::Value;
use crate::value::column::{Column, value_at};

const MONEY: Type = Type::Decimal { precision: 9, scale: 2 };

/// Four rows, of which the last is null throughout. Each column is a slice of a longer one.
fn fields() -> Vec<(&'static str, ArrayRef)> {
    let column = |kind, values: [Value<'static>; 3]| {
        let mut column = Column::nulls(kind, 5);
        column.patch((1..).zip(values));
        column.finish().slice(1, 4)
    };
    vec![
        ("a", column(Type::Integer, [7, -7, i64::MAX].map(Value::Integer))),
        ("b", column(Type::Integer, [2, 0, 1].map(Value::Integer))),
        ("m", column(MONEY, [125, -250, 0].map(|digits| Value::Decimal(digits, 2)))),
        ("f", column(Type::Float, [2.675, -0.0, 1e308].map(Value::Float))),
        ("s", column(Type::Text, ["12", "Héllo wörld", "x"].map(|text| Value::Text(text.into())))),
        ("p", column(Type::Boolean, [true, false, true].map(Value::Boolean))),
        ("d", column(Type::Date, [0, 19_782, 2_932_896].map(Value::Date))),
    ]
}

/// Any name of more than one letter stands for `b`.
fn compile(text: &str) -> Result<Expr, String> {
    let fields = fields();
    Expr::compile(text, &mut |Name { name, .. }| {
        let slot = fields.iter().position(|field| field.0 == if name.len() > 1 { "b" } else { name });
        slot.map(|slot| (slot, Type::of(fields[slot].1.data_type()))).ok_or(format!("no field {name}"))
    })
}

/// Each row's value, `-` for null, or its failure.
fn results(expr: &Expr, active: Option<&BooleanBuffer>) -> Vec<String> {
    let inputs: Vec<ArrayRef> = fields().into_iter().map(|field| field.1).collect();
    let (array, failures) = expr.evaluate(&inputs, 4, active);
    assert_eq!((array.data_type(), array.len()), (&expr.kind().arrow(), 4));
    assert!(failures.is_sorted_by(|a, b| a.0 < b.0) && failures.iter().all(|&(row, _)| array.is_null(row)));
    let result = |row| match (failures.iter().find(|failure| failure.0 == row), value_at(&array, row)) {
        (Some((_, ExprFailure::OutOfRange)), _) => "range".into(),
        (Some((_, failure)), _) => failure.to_string(),
        (None, Value::Null) => "-".into(),
        (None, value) => value.to_string(),
    };
    (0..4).map(result).collect()
}

#[track_caller]
fn rows(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let expr = compile(text).unwrap_or_else(|message| panic!("{text}: {message}"));
        assert_eq!(results(&expr, None).join("|"), *expected, "{text}");
    }
}

#[track_caller]
fn constants(cases: &[(&str, &str)]) {
    cases.iter().for_each(|&(text, value)| rows(&[(text, &[value; 4].join("|"))]));
}

#[test]
fn a_row_fails_alone() {
    rows(&[
        ("a + b", "9|-7|range|-"),
        ("a % b", "1|division by zero|0|-"),
        ("b / m", "1.600000000000000000|0.000000000000000000|division by zero|-"),
        ("f * 2", "5.35|-0.0|range|-"),
        ("d + b", "1970-01-03|2024-02-29|range|-"),
        ("CAST(s AS INTEGER)", "12|\"Héllo wörld\" is not an integer|\"x\" is not an integer|-"),
        ("CAST(f AS DECIMAL(4, 2))", "2.68|0.00|range|-"),
        ("coalesce(a % b, a + 1) IS NULL", "false|division by zero|false|true"),
    ]);
}

#[test]
fn what_is_decided_does_not_fail() {
    rows(&[
        ("b <> 0 AND a / b > 1", "true|false|true|-"),
        ("b = 0 OR a % b = 1", "true|true|false|-"),
        ("CASE WHEN b = 0 THEN -1 WHEN a > 9 THEN m ELSE a % b END", "1.00|-1.00|0.00|-"),
        ("CASE b WHEN 0 THEN 'none' WHEN 2 THEN s END", "12|none|-|-"),
        ("coalesce(b, 1 % 0)", "2|0|1|division by zero"),
        ("a % nullif(b, 0)", "1|-|0|-"),
    ]);
    let active = BooleanBuffer::from(vec![false, true, false, false, true]).slice(1, 4);
    for (text, expected) in
        [("a % b", "1|-|-|-"), ("s", "12|-|-|-"), ("'k'", "k|-|-|k"), ("a IS NULL", "false|-|-|true")]
    {
        assert_eq!(results(&compile(text).unwrap(), Some(&active)).join("|"), expected);
    }
}

#[test]
fn decimals_are_exact_to_38_digits() {
    let nines = "9".repeat(38);
    constants(&[
        ("0.1 + 0.2 - 1", "-0.7"),
        ("1.25 * -0.5", "-0.625"),
        ("-2 / 3", "-0.666666666666666667"),
        ("-7.5 % 2", "-1.5"),
        (&format!("{nines} / {nines}"), "1.000000000000000000"),
        (&format!("-2 / 0.{nines}"), "-2.000000000000000000"),
        (&format!("-0.{nines} / 6"), "-0.166666666666666667"),
        (&format!("{nines} + 1"), "range"),
        (&format!("{nines} % 0.7"), "0.3"),
        (&format!("{nines} > 0.{nines}"), "true"),
        (&format!("18{} - {}.9", "0".repeat(36), &nines[1..]), &format!("8{}.1", "0".repeat(36))),
        ("round(-2.5) || round(1.005, 2) || round(1250, -2) || floor(-0.5) || ceil(0.5)", "-31.011300-11"),
        ("CAST(-2.5 AS INTEGER) || CAST(2.5e0 AS BIGINT) || CAST('2.5' AS INT)", "-333"),
    ]);
}

#[test]
fn null_is_unknown() {
    rows(&[
        ("p AND NULL", "-|false|-|-"),
        ("NULL OR p", "true|-|true|-"),
        ("NOT p", "false|true|false|-"),
        ("p IS NOT TRUE", "false|true|false|true"),
        ("b IS DISTINCT FROM 0 AND TRUE", "true|false|true|true"),
        ("b NOT IN (2, NULL)", "false|-|-|-"),
        ("m IN (1.25, -2.504, b - 1)", "true|false|true|-"),
        ("f IN (0, 2.675)", "true|true|false|-"),
        ("s IN ('x', 'Héllo wörld')", "false|true|true|-"),
        ("p IN (FALSE)", "false|true|false|-"),
        ("b + 1 BETWEEN m AND 2", "false|true|true|-"),
        ("greatest(m, b, NULL, 0.5)", "2.00|0.50|1.00|0.50"),
        ("concat(b, ':', NULL, p)", "2:true|0:false|1:true|:"),
    ]);
    assert_eq!(compile("NULL").unwrap().kind(), Type::Text);
    assert_eq!(results(&compile("NULL").unwrap().cast(Type::Time).unwrap(), None), ["-"; 4]);
    assert_eq!(compile("NULL").unwrap().into_test().unwrap().kind(), Type::Boolean);
    assert_eq!(compile("a").unwrap().into_test().err().unwrap(), "a condition must be a boolean, but is an integer");
}

#[test]
fn text_is_counted_in_characters() {
    rows(&[
        ("upper(substr(s, 2, 3)) || length(s)", "22|ÉLL11|1|-"),
        ("s ILIKE 'hÉ_l%L_'", "false|true|false|-"),
        ("lpad(s, 4, 'äb') || right(s, 2) || left(s, -9)", "äb1212|HéllldHé|äbäxx|-"),
    ]);
    constants(&[
        ("'n' || 1 + 2", "n3"),
        ("trim('  a ') || ltrim('007', '0') || replace('aXbX', 'X', '') || substr('abc', -2)", "a7abbc"),
        ("'5%' LIKE '_!%' ESCAPE '!' AND 'aab' LIKE '%ab' AND 'ab' NOT LIKE 'a'", "true"),
        ("rpad('a', 9999999999)", "the text would be longer than 1 MiB"),
        ("replace(rpad('', 9999), ' ', rpad('', 9999))", "the text would be longer than 1 MiB"),
    ]);
}

#[test]
fn dates_meet_days_and_literals() {
    rows(&[
        ("d > '2000-01-01'", "false|true|true|-"),
        ("d IN ('2024-02-29', TIMESTAMP '1970-01-01 00:00:01')", "false|true|false|-"),
        ("d - DATE '1970-01-02'", "-1|19781|2932895|-"),
        ("make_date(year(d) - 1, month(d), day(d))", "1969-01-01|-|9998-12-31|-"),
    ]);
    constants(&[
        ("CAST(TIMESTAMP '1969-12-31 23:00:00' AS TIME) > TIME '09:30:00'", "true"),
        ("'2024-01-02' IN (TIMESTAMP '2024-01-02 00:00:00')", "true"),
        ("CAST('2024-01-02' AS TIMESTAMP)", "2024-01-02 00:00:00"),
    ]);
}

#[test]
fn keywords_are_names_where_a_name_can_stand() {
    for name in
        "date value key order end count user left time position select interval cast from in when \"null\"".split(' ')
    {
        rows(&[(&format!("CASE WHEN 0 < {name} THEN {name} + {name}.{name} ELSE {name} END"), "4|0|2|-")]);
    }
    let mut seen = None;
    let _ = Expr::compile("\"Order \"\"1\"._Index", &mut |name| Err(seen.insert(name.clone()).name.clone()));
    assert_eq!(seen, Some(Name { qualifier: Some("Order \"1".into()), name: "_Index".into() }));
}

#[test]
fn a_refusal_names_its_cause() {
    for (text, says) in [
        (" ", "empty"),
        ("z", "no field z"),
        ("a b", "`b` is not supported after `a`"),
        ("a, b", "`,` follows the end"),
        ("a; b", "`;`"),
        ("a --b", "comments"),
        ("a ^ 2", "`^`"),
        ("a +", "found the end"),
        ("'a", "Unterminated"),
        ("a.b.c", "two parts"),
        ("d + INTERVAL '1' DAY", "INTERVAL"),
        ("a IN (SELECT b)", "SELECT"),
        ("abs(a) OVER ()", "OVER"),
        ("case + 1", "double quotes"),
        ("uper(s)", "did you mean `upper`"),
        ("substr(s)", "takes 2 or 3 arguments, not 1"),
        ("s + 1", "must be a number, but is a string"),
        ("s = 1", "cannot mix a string with an integer"),
        ("d = '2023-02-29'", "\"2023-02-29\" is not a date"),
        ("CAST(d AS INTEGER)", "a date cannot be cast to an integer"),
        ("CAST(a AS VARCHAR(3))", "VARCHAR(3)"),
        ("CAST(a AS DECIMAL(39, 0))", "from 1 to 38"),
        ("round(m, b)", "constant"),
        ("(a / b) * (a / b) * (a / b)", "54 decimals"),
    ] {
        let message = compile(text).err().unwrap_or_default();
        assert!(message.contains(says), "{text}: {message}");
    }
}

#[test]
fn a_regular_expression_is_checked_when_it_is_compiled() {
    for (text, says) in [
        ("regexp_matches(s, s)", "must be a constant text"),
        ("regexp_matches(s, NULL)", "must be a constant text"),
        ("regexp_matches(s, '(a')", "is not a regular expression: unclosed group"),
        (r"regexp_matches(s, '\p{Elvish}')", "is not a regular expression"),
        ("regexp_matches(s, '(a{1000}){1000}')", "passes the limit of 10 MiB"),
        ("regexp_matches(s, 'a', 'g')", "no other letter than 'i'"),
        ("regexp_replace(s, 'a', 'b', s)", "no other letter than 'g' and 'i'"),
        ("regexp_extract(s, '(a)', 2)", "from 0 to 1"),
        ("regexp_extract(s, '(a)', b)", "from 0 to 1"),
        (r"regexp_replace(s, '(a)', '\2')", "from 0 to 1"),
        (r"regexp_replace(s, 'a', '\é')", "a backslash must stand before"),
        (r"regexp_replace(s, 'a', 'b\')", "a backslash must stand before"),
    ] {
        let message = compile(text).err().unwrap_or_default();
        assert!(message.contains(says), "{text}: {message}");
    }
}

#[test]
fn a_replacement_fails_only_its_own_row() {
    let bad = ExprFailure::BadReplacement { last_group: 0 };
    rows(&[
        (r"regexp_replace('a', 'a', '\' || b)", &format!("{bad}|a|{bad}|-")),
        (
            "length(regexp_replace(s, '.', lpad('', 500000), 'g'))",
            "1000000|the text would be longer than 1 MiB|500000|-",
        ),
        ("split_part(s, '', a)", "|o||-"),
        ("split_part(s, 'l', -a - 1)", "|||-"),
    ]);
}

#[test]
fn length_is_free_and_nesting_is_limited() {
    let items: Vec<String> = (1..=5000).map(|n| n.to_string()).collect();
    rows(&[
        (&["b"; 20_000].join(" + "), "40000|0|20000|-"),
        (&["b = 1"; 5000].join(" OR "), "false|false|true|-"),
        (&format!("b IN ({})", items.join(", ")), "true|false|true|-"),
    ]);
    for (open, close) in [
        ("(", ")"),
        ("NOT ", ""),
        ("nullif(", ", NULL)"),
        ("CAST(", " AS BOOLEAN)"),
        ("CASE WHEN ", " THEN p END"),
        ("p OR p AND '' = '' || 1 + 2 * CAST(", " AS INT)"),
    ] {
        let nested = |depth| compile(&format!("{}p{}", open.repeat(depth), close.repeat(depth)));
        assert_eq!(results(&nested(128).unwrap(), None)[0], "true");
        for depth in [129, 5000] {
            assert_eq!(nested(depth).err().unwrap(), "the expression is nested more than 128 deep", "{open}");
        }
    }
    assert!(compile(&format!("{} +", ["b"; 49_000].join("+"))).is_err());
}
