//! Asks the server which values a type refuses.
//!
//! The workers ask on the run's own connection, so that a run never needs a second one. No COPY is open meanwhile. The
//! values are tried in a block of PL/pgSQL that catches each refusal, so none ends the transaction or reaches the
//! server's log. That needs no right to create anything.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::catalog::ColumnType;
use super::shape::Shape;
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

    /// For each value, a sentence that says why it is refused, if it is.
    pub(super) fn refusals(&self, column: &ColumnType, values: &[Option<&str>]) -> Vec<Option<String>> {
        let mut failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(connection) = self.connection.upgrade().filter(|_| failure.is_none()) else { return Vec::new() };
        let ask = || {
            // As bytes, since a text that the database's encoding lacks would be refused before the block is reached.
            let values: Vec<_> = values.iter().map(|value| value.map(str::as_bytes)).collect();
            connection.wait(connection.client.execute(ASK, &[&values]))?;
            connection.run(&format!("DO {}", literal(&self.block(column))))?;
            Ok(connection.wait(connection.client.query(ANSWERS, &[]))?.iter().map(|row| row.get(0)).collect())
        };
        ask().unwrap_or_else(|cause| {
            *failure = Some(cause);
            Vec::new()
        })
    }

    fn block(&self, column: &ColumnType) -> String {
        let declared = &column.declared;
        // A row is made only by a cast. For any other type that could cut a value which an assignment refuses.
        let cast = if matches!(column.shape, Shape::Row(_)) { format!("::{declared}") } else { String::new() };
        let is_rounded = column.unrounded.as_ref().map_or("false".into(), |whole| format!("taken <> given::{whole}"));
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
                        DECLARE
                            taken {declared} := given{cast};
                        BEGIN
                            answer := CASE WHEN {is_rounded} THEN 'it would be rounded' END;
                        END;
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
