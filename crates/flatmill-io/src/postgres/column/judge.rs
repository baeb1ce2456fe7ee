//! Asks the server which values a type refuses.
//!
//! The workers ask on the run's own connection, so that a run never needs a second one. No COPY is open meanwhile. The
//! values are tried in a block of PL/pgSQL that catches each refusal, so none ends the transaction or reaches the
//! server's log. That needs no right to create anything.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::filled::FilledColumn;
use crate::postgres::connection::Connection;
use crate::postgres::failure::PostgresFailure;
use crate::postgres::literal::literal;

/// A block takes no parameters and gives no rows, so both go by way of settings of the transaction.
const ASK: &str = "SELECT set_config('flatmill.asked', $1::bytea[]::text, true) IS NULL";
const ANSWERS: &str = "SELECT unnest(current_setting('flatmill.answers')::text[])";

pub(in crate::postgres) struct Judge {
    /// A worker that outlasts its run must not keep the transaction open.
    connection: Weak<Connection>,
    hides_values: bool,
    /// The first failure to ask. It is locked for each question, since that takes several statements.
    failure: Mutex<Option<PostgresFailure>>,
}

impl Judge {
    pub(in crate::postgres) fn new(connection: &Arc<Connection>, hides_values: bool) -> Judge {
        Judge { connection: Arc::downgrade(connection), hides_values, failure: Mutex::new(None) }
    }

    /// Fails if a question got no answer. The values of that one have passed unchecked, so the run must stop.
    pub(in crate::postgres) fn check(&self) -> Result<(), PostgresFailure> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    /// Has [`Judge::check`] fail, so that the run stops before its next rows are sent.
    pub(super) fn stop(&self, why: &str) {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(PostgresFailure::Stopped(why.into()));
    }

    /// For each value, a sentence that says why it is refused, if it is.
    pub(super) fn refusals(&self, filled: &FilledColumn, values: &[Option<&str>]) -> Vec<Option<String>> {
        // The type is not named, since that needs the right to use its schema. Unlike a cast, an assignment cuts no value.
        let FilledColumn { table, name, .. } = filled;
        self.ask(&format!("DECLARE taken {table}%ROWTYPE; BEGIN taken.{name} := given; END"), values)
    }

    /// The same for intervals that a type would round. Each is given as that type's modifier, a space and its text.
    pub(super) fn rounded_intervals(&self, values: &[Option<&str>]) -> Vec<Option<String>> {
        let trial = "DECLARE
                whole interval := substr(given, strpos(given, ' ') + 1);
            BEGIN
                IF pg_catalog.\"interval\"(whole, split_part(given, ' ', 1)::int)::text <> whole::text THEN
                    answer := 'it would be rounded';
                END IF;
            END";
        self.ask(trial, values)
    }

    /// `trial` is a statement that fails, or sets `answer`, if the text `given` is refused.
    fn ask(&self, trial: &str, values: &[Option<&str>]) -> Vec<Option<String>> {
        let mut failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(connection) = self.connection.upgrade().filter(|_| failure.is_none()) else { return Vec::new() };
        let ask = || {
            // As bytes, since a text that the database's encoding lacks would be refused before the block is reached.
            let values: Vec<_> = values.iter().map(|value| value.map(str::as_bytes)).collect();
            connection.wait(connection.client.execute(ASK, &[&values]))?;
            connection.run(&format!("DO {}", literal(&self.block(trial))))?;
            Ok(connection.wait(connection.client.query(ANSWERS, &[]))?.iter().map(|row| row.get(0)).collect())
        };
        ask().unwrap_or_else(|cause| {
            *failure = Some(cause);
            Vec::new()
        })
    }

    fn block(&self, trial: &str) -> String {
        let words = match self.hides_values {
            true => "'the server refuses it' || coalesce(', by ' || nullif(broken, ''), '')",
            false => "SQLERRM",
        };
        format!(
            "DECLARE
                asked bytea;
                given text;
                broken text;
                answer text;
                answers text[] := '{{}}';
            BEGIN
                FOREACH asked IN ARRAY current_setting('flatmill.asked')::bytea[] LOOP
                    BEGIN
                        given := convert_from(asked, 'UTF8');
                        answer := NULL;
                        {trial};
                    EXCEPTION
                        WHEN insufficient_privilege OR insufficient_resources OR lock_not_available
                            OR transaction_rollback OR system_error THEN RAISE;
                        WHEN OTHERS THEN
                            GET STACKED DIAGNOSTICS broken = CONSTRAINT_NAME;
                            answer := {words};
                    END;
                    answers := array_append(answers, answer);
                END LOOP;
                PERFORM set_config('flatmill.answers', answers::text, true);
            END"
        )
    }
}
