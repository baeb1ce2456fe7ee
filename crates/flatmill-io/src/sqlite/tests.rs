use std::fs;
use std::path::PathBuf;

use arrow_array::RecordBatch;
use flatmill_core::error::{ErrorKind, Result};
use flatmill_core::sink::{OutputTable, Sink};
use flatmill_core::value::{Type, Value};
use rusqlite::Connection;
use rusqlite::types::Value as Stored;
use tempfile::TempDir;

use super::column_names::column_names;
use super::*;
use crate::samples::{batch, table, wide};

const APPEND: Options = Options { replace: false, hides_values: false };
const REPLACE: Options = Options { replace: true, ..APPEND };

struct Database {
    folder: TempDir,
    path: PathBuf,
}

impl Database {
    /// With no `sql`, there is no file yet.
    fn new(sql: &str) -> Database {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.db");
        if !sql.is_empty() {
            Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        }
        Database { folder, path }
    }

    /// Does all but publish.
    fn stage(&self, table: &OutputTable, batch: RecordBatch, options: Options) -> Result<Box<SqliteSink>> {
        let mut sink = SqliteSink::open(&self.path, std::slice::from_ref(table), options)?;
        sink.insert("in.txt", &[batch], &[])?;
        sink.finish()?;
        Ok(Box::new(sink))
    }

    /// Stages rows of `t (c0)`.
    fn numbers(&self, numbers: &[i64], options: Options) -> Result<Box<SqliteSink>> {
        self.stage(&wide(1), batch(&wide(1), numbers.len(), |row, _| Value::Integer(numbers[row])), options)
    }

    fn cells(&self, sql: &str) -> Vec<Stored> {
        let connection = Connection::open(&self.path).unwrap();
        let mut statement = connection.prepare(sql).unwrap();
        let width = statement.column_count();
        let rows = statement.query_map([], |row| (0..width).map(|at| row.get(at)).collect::<Result<Vec<_>, _>>());
        rows.unwrap().flat_map(Result::unwrap).collect()
    }

    fn holds(&self, numbers: impl IntoIterator<Item = i64>) -> bool {
        self.cells("SELECT * FROM t").into_iter().eq(numbers.into_iter().map(Stored::Integer))
    }

    fn files(&self) -> usize {
        fs::read_dir(&self.folder).unwrap().count()
    }
}

#[track_caller]
fn fails<T>(result: Result<T>, kind: ErrorKind, says: &str) {
    let error = result.err().expect("a failure");
    assert!(error.kind == kind && format!("{error:#}").contains(says), "{error:?}");
}

/// For each type, a value that a wrong affinity would change, and how it is stored.
fn values() -> [(Type, Value<'static>, Stored); 8] {
    let text = |text: &str| Stored::Text(text.into());
    [
        (Type::Text, Value::Text("007".into()), text("007")),
        (Type::Integer, Value::Integer(i64::MAX), Stored::Integer(i64::MAX)),
        (Type::Decimal { precision: 38, scale: 2 }, Value::Decimal(-150, 2), text("-1.50")),
        (Type::Float, Value::Float(0.1 + 0.2), Stored::Real(0.1 + 0.2)),
        (Type::Boolean, Value::Boolean(true), Stored::Integer(1)),
        (Type::Date, Value::Date(-719_162), text("0001-01-01")),
        (Type::Time, Value::Time(50_000), text("00:00:00.050")),
        (Type::DateTime, Value::DateTime(-1), text("1969-12-31 23:59:59.999999")),
    ]
}

#[test]
fn a_column_keeps_its_values_or_is_refused() {
    let loose = ["", "BLOB", "varchar(3)", "BIGINT", "DOUBLE", "DECIMAL(9,2)", "DATE", "ANY", "FLOATING POINT"];
    let strict = ["ANY", "BLOB", "TEXT", "INT", "REAL"].map(|declared| format!("CREATE TABLE T (A {declared}) STRICT"));
    let existing = [&loose.map(|declared| format!("CREATE TABLE T (A {declared})"))[..], &strict].concat();
    for ((kind, value, stored), fitting) in values().into_iter().zip([5, 9, 5, 8, 9, 11, 11, 11]) {
        let table = table("t", &[("a", kind)]);
        let loads = |sql: &str| {
            let database = Database::new(sql);
            match database.stage(&table, batch(&table, 2, |row, _| [value.clone(), Value::Null][row].clone()), APPEND) {
                Ok(sink) => sink.publish().unwrap(),
                refused => {
                    fails(refused, ErrorKind::Invalid, "does not keep");
                    return false;
                }
            }
            assert_eq!(database.cells("SELECT a FROM t"), [stored.clone(), Stored::Null], "{sql}");
            true
        };
        assert!(loads(""));
        assert_eq!(existing.iter().filter(|sql| loads(sql)).count(), fitting, "{kind:?}");
    }
}

#[test]
fn rows_keep_their_order_at_any_shape() {
    for (width, rows) in [(1, 0), (1, 256), (3, 1000), (300, 3), (2000, 2)] {
        let (database, table) = (Database::new(""), wide(width));
        let batch = batch(&table, rows, |row, column| Value::Integer((row * width + column) as i64));
        database.stage(&table, batch, APPEND).unwrap().publish().unwrap();
        assert!(database.holds(0..(width * rows) as i64));
    }
}

#[test]
fn names_and_values_stay_text() {
    let (database, odd) = (Database::new(""), "\"'); DROP TABLE t; -- ?é");
    let (table, text) = (table(odd, &[(odd, Type::Text)]), format!("{odd}\0end"));
    for _ in 0..2 {
        let batch = batch(&table, 1, |_, _| Value::Text(text.as_str().into()));
        database.stage(&table, batch, REPLACE).unwrap().publish().unwrap();
    }
    assert_eq!(database.cells(&format!("SELECT {0} FROM {0}", crate::sql::quote(odd))), [Stored::Text(text)]);
}

#[test]
fn only_publishing_changes_the_database() {
    let database = Database::new("");
    drop(database.numbers(&[9], APPEND).unwrap());
    assert_eq!(database.files(), 0);
    database.numbers(&[1], APPEND).unwrap().publish().unwrap();
    database.numbers(&[2], APPEND).unwrap().publish().unwrap();
    drop(database.numbers(&[9], REPLACE).unwrap());
    assert!(database.holds([1, 2]));
    database.numbers(&[], REPLACE).unwrap().publish().unwrap();
    database.numbers(&[3], REPLACE).unwrap().publish().unwrap();
    assert!(database.holds([3]) && database.files() == 1);
}

#[test]
fn replacing_leaves_other_tables_alone() {
    let database = Database::new(
        "CREATE TABLE t (c0 INTEGER PRIMARY KEY); CREATE TABLE u (c0 REFERENCES t ON DELETE CASCADE);
         INSERT INTO t VALUES (1); INSERT INTO u VALUES (1)",
    );
    database.numbers(&[1, 2], REPLACE).unwrap().publish().unwrap();
    assert!(database.holds([1, 2]) && database.cells("SELECT * FROM u").len() == 1);
}

#[test]
fn a_trigger_that_keeps_rows_or_reaches_another_table_stops_replacing() {
    use ErrorKind::{Invalid, Stopped};
    for (trigger, kind, says) in [
        ("BEFORE DELETE ON t WHEN old.c0 = 2 BEGIN SELECT RAISE(IGNORE); END", Stopped, "keeps old rows"),
        ("AFTER DELETE ON t WHEN old.c0 = 2 BEGIN INSERT INTO T VALUES (0); END", Stopped, "keeps old rows"),
        ("AFTER DELETE ON t BEGIN DELETE FROM u; END", Invalid, "also change \"u\""),
        ("AFTER DELETE ON t BEGIN UPDATE u SET c0 = 0; END", Invalid, "also change \"u\""),
        ("BEFORE DELETE ON t BEGIN INSERT INTO u VALUES (0); END", Invalid, "also change \"u\""),
    ] {
        let database = Database::new(&format!(
            "CREATE TABLE t (c0); CREATE TABLE u (c0); INSERT INTO t VALUES (1), (2); INSERT INTO u VALUES (7);
             CREATE TRIGGER g {trigger}"
        ));
        fails(database.numbers(&[9], REPLACE), kind, says);
        assert!(database.holds([1, 2]));
        assert_eq!(database.cells("SELECT * FROM u"), [Stored::Integer(7)]);
    }
}

#[test]
fn replacing_allows_a_trigger_between_its_own_tables() {
    let database = Database::new(
        "CREATE TABLE T (c0); CREATE TABLE u (c0); INSERT INTO t VALUES (1); INSERT INTO u VALUES (7);
         CREATE TRIGGER g AFTER DELETE ON u BEGIN UPDATE t SET c0 = 0; END",
    );
    let tables = ["t", "u"].map(|name| table(name, &[("c0", Type::Integer)]));
    Box::new(SqliteSink::open(&database.path, &tables, REPLACE).unwrap()).publish().unwrap();
    assert_eq!(database.cells("SELECT * FROM t UNION ALL SELECT * FROM u"), []);
}

#[test]
fn a_note_of_once_lasts_only_with_its_rows() {
    let database = Database::new("CREATE TABLE other (a)");
    for (publish, fresh) in [(false, true), (true, true), (true, false)] {
        let mut sink = Box::new(SqliteSink::open(&database.path, &[wide(1)], APPEND).unwrap());
        let loaded_files: &mut dyn crate::database::Database = &mut *sink;
        loaded_files.prepare_once().unwrap();
        assert_eq!(loaded_files.has_loaded("ab", &["T", "u"]).unwrap(), [!fresh, false]);
        loaded_files.note_loaded("ab", "first", &["t"]).unwrap();
        sink.finish().unwrap();
        if publish {
            sink.publish().unwrap();
        }
    }
    assert_eq!(
        database.cells("SELECT hash || name || length(time) FROM _flatmill_files"),
        ["abfirst19".to_owned().into()]
    );
}

#[test]
fn of_two_runs_at_once_one_is_told_to_run_again() {
    let database = Database::new("");
    let [first, second] = [1, 9].map(|n| database.numbers(&[n], APPEND).unwrap());
    first.publish().unwrap();
    fails(second.publish(), ErrorKind::Stopped, "another program created");
    let first = database.numbers(&[2], APPEND).unwrap();
    fails(database.numbers(&[9], APPEND), ErrorKind::Stopped, "in use by another program");
    first.publish().unwrap();
    assert!(database.holds([1, 2]) && database.files() == 1);
}

#[test]
fn names_that_sqlite_cannot_hold_are_refused() {
    let named = |name| table(name, &[("a", Type::Text)]);
    for (tables, says) in [
        (vec![named("t"), named("T")], "one name"),
        (vec![table("t", &[("id", Type::Text), ("ID", Type::Text)])], "one name"),
        (vec![named("SQLite_x")], "reserved"),
        (vec![named("_Flatmill_files")], "reserved"),
        (vec![named("a\0b")], "NUL"),
        (vec![wide(2001)], "2001 columns"),
    ] {
        let database = Database::new("");
        fails(SqliteSink::open(&database.path, &tables, APPEND), ErrorKind::Invalid, says);
        assert_eq!(database.files(), 0);
    }
    assert!(SqliteSink::open(&Database::new("").path, &[named("é"), named("É")], APPEND).is_ok());
}

#[test]
fn a_table_that_would_lose_or_change_rows_fails() {
    use ErrorKind::{Invalid, Stopped};
    let dropper = "CREATE TABLE t (c0); CREATE TRIGGER x BEFORE INSERT ON t BEGIN SELECT RAISE(IGNORE); END";
    for (sql, kind, says) in [
        ("CREATE TABLE t (other)", Invalid, "no column \"c0\""),
        ("CREATE TABLE t (c0, other NOT NULL)", Invalid, "needs a value for \"other\""),
        ("CREATE TABLE t (other, c0 AS (1))", Invalid, "computes"),
        ("CREATE VIEW t AS SELECT 1 AS c0", Invalid, "not a table"),
        ("CREATE TABLE t (c0 UNIQUE ON CONFLICT REPLACE)", Stopped, "UNIQUE constraint failed"),
        (dropper, Stopped, "drops rows"),
    ] {
        let batch = batch(&wide(1), 3, |row, _| if row < 2 { Value::Integer(1) } else { Value::Null });
        fails(Database::new(sql).stage(&wide(1), batch, APPEND), kind, says);
    }
    let roomy = Database::new("CREATE TABLE t (id INTEGER PRIMARY KEY NOT NULL, b NOT NULL DEFAULT 5, c0)");
    roomy.numbers(&[7], APPEND).unwrap().publish().unwrap();
    assert!(roomy.holds([1, 5, 7]));
}

#[test]
fn another_kind_of_file_is_left_alone() {
    let database = Database::new("");
    fs::write(&database.path, "a,b\n1,2\n").unwrap();
    fails(database.numbers(&[1], REPLACE), ErrorKind::Invalid, "not a SQLite database");
    assert_eq!(fs::read(&database.path).unwrap(), b"a,b\n1,2\n");
    fails(SqliteSink::open(database.folder.path(), &[wide(1)], APPEND), ErrorKind::Invalid, "regular file");
}

#[test]
fn a_column_name_that_is_not_utf8_is_found_without_a_panic() {
    let database = Database::new("CREATE TABLE t (v, Gebuhr INTEGER PRIMARY KEY)");
    let mut bytes = fs::read(&database.path).unwrap();
    let name = bytes.windows(6).position(|bytes| bytes == b"Gebuhr").unwrap();
    bytes[name + 3] = 0xFC;
    fs::write(&database.path, bytes).unwrap();
    let connection = Connection::open_with_flags(&database.path, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
    for (sql, expected) in [
        ("SELECT * FROM t", None),
        ("SELECT rowid FROM t", None),
        ("-- all\nWITH a AS (SELECT * FROM t WHERE v = ?) SELECT * FROM a, a b; -- end", None),
        ("SELECT v, v FROM (SELECT * FROM t)", Some(vec!["v", "v"])),
        ("PRAGMA user_version", Some(vec!["user_version"])),
    ] {
        assert_eq!(column_names(&connection, &connection.prepare(sql).unwrap()), expected, "{sql}");
    }
}
