//! The types that a field may have.

use super::choice::choices;

choices! {
    #[derive(Default)]
    pub enum FieldType {
        #[default]
        String = "string" as "Text",
        Integer = "integer" as "Whole number",
        Decimal = "decimal" as "Decimal",
        Float = "float" as "Float",
        Boolean = "boolean" as "Yes or no",
        Date = "date" as "Date",
        Time = "time" as "Time",
        DateTime = "datetime" as "Date and time",
    }
}
