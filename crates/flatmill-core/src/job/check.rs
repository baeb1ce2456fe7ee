//! Refuses a key that is set where its declaration says that it does not apply.

use super::at::{At, Checked, Refusal};
use super::choice::Choice;
use super::field_type::FieldType;
use super::format::InputFormat;
use super::key::{Key, KeyTable, KeyValue, ValueType};
use super::output_format::OutputFormat;
use super::requirement::{Condition, MisplacedKey, Requirement, Stage};
use super::top_level::Job;

/// What conditions may ask about, apart from the table that holds the key.
#[derive(Clone, Copy, Default)]
pub struct KeyCheck<'a> {
    job: Option<&'a Job>,
    format: InputFormat,
    output: Option<OutputFormat>,
    /// A computed field may have a type that its `type` does not name.
    field_type: Option<&'static str>,
}

impl<'a> KeyCheck<'a> {
    pub fn of_job(job: &'a Job) -> KeyCheck<'a> {
        KeyCheck { job: Some(job), format: job.input.format, ..KeyCheck::default() }
    }

    /// For the stages that know only a field, and the name of its type.
    pub fn of_type(name: &'static str) -> KeyCheck<'a> {
        KeyCheck { field_type: Some(name), ..KeyCheck::default() }
    }

    pub fn with_output(self, format: OutputFormat) -> KeyCheck<'a> {
        KeyCheck { output: Some(format), ..self }
    }

    /// Checks one stage's requirements for the keys of the table at `at`.
    pub fn table(&self, table: &dyn KeyTable, stage: Stage, at: &At) -> Checked<()> {
        self.stages(table, &[stage], at)
    }

    /// Checks several stages, one after the other.
    pub fn stages(&self, table: &dyn KeyTable, stages: &[Stage], at: &At) -> Checked<()> {
        let mut keys = table.set_keys();
        keys.retain(|key| !key.needs.is_empty());
        for &stage in stages {
            keys.iter().try_for_each(|key| self.key(key, table, stage, at))?;
        }
        Ok(())
    }

    /// Checks a table and all tables in it, but for `fields`: each field is checked when it is laid out.
    pub fn tables(&self, table: &dyn KeyTable, stage: Stage, at: &At) -> Checked<()> {
        for key in table.set_keys().into_iter().filter(|key| key.name != "fields") {
            self.key(key, table, stage, at)?;
            let inner_tables = table.get(key.name).map(KeyValue::tables).unwrap_or_default();
            for (index, inner) in inner_tables.into_iter().enumerate() {
                let is_listed = matches!((key.value_type)(), ValueType::List(_) | ValueType::OneOrList(_));
                let at = if is_listed { at.key(key.name).item(index) } else { at.key(key.name) };
                self.tables(inner, stage, &at)?;
            }
        }
        Ok(())
    }

    fn key(&self, key: &Key, table: &dyn KeyTable, stage: Stage, at: &At) -> Checked<()> {
        match key.needs.iter().find(|need| need.stage == stage && !self.holds(&need.condition, table, at)) {
            Some(unmet) => Err(self.refusal(key, unmet, table, at)),
            None => Ok(()),
        }
    }

    /// `ui/src/forms/conditions.ts` is the page's twin of this.
    fn holds(&self, condition: &Condition, table: &dyn KeyTable, at: &At) -> bool {
        let holds = |condition: &Condition| self.holds(condition, table, at);
        match *condition {
            Condition::Input(feature) => self.format.has(feature),
            Condition::Output(test) => self.output.is_none_or(test),
            Condition::Type(types) => {
                let own = self.field_type(table);
                types.iter().any(|kind| kind.name() == own)
            }
            Condition::Has(key) => table.get(key).is_some_and(KeyValue::is_set),
            Condition::Is(key, words) => word(table, key).is_some_and(|word| words.contains(&word)),
            Condition::In(path, inner) => self.table_at(path).is_some_and(|other| self.holds(inner, other, at)),
            Condition::Under(key) => at.count(key) > 0,
            Condition::InGroup => at.count("fields") > 1,
            Condition::Not(inner) => !holds(inner),
            Condition::Any(conditions) => conditions.iter().any(holds),
            Condition::All(conditions) => conditions.iter().all(holds),
            Condition::If(premise, conclusion) => !holds(premise) || holds(conclusion),
        }
    }

    fn field_type(&self, field: &dyn KeyTable) -> &'static str {
        self.field_type.or_else(|| word(field, "type")).unwrap_or(FieldType::default().name())
    }

    fn table_at(&self, path: &[&str]) -> Option<&'a dyn KeyTable> {
        let job: &dyn KeyTable = self.job?;
        path.iter().try_fold(job, |table, key| table.get(key)?.tables().first().copied())
    }

    fn refusal(&self, key: &Key, unmet: &Requirement, table: &dyn KeyTable, at: &At) -> Refusal {
        let would_do = |&format: &InputFormat| KeyCheck { format, ..*self }.holds(&unmet.condition, table, at);
        (unmet.refusal)(&MisplacedKey {
            key: key.name,
            word: word(table, key.name).unwrap_or_default(),
            table: at,
            format: self.format,
            suited_formats: InputFormat::CHOICES.iter().copied().filter(would_do).collect(),
            output: self.output,
            field_type: self.field_type(table),
        })
    }
}

fn word(table: &dyn KeyTable, key: &str) -> Option<&'static str> {
    table.get(key)?.word()
}
