//! How a job wants its tables loaded.

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Where the tables are. With none, the connection's search path says.
    pub schema: Option<&'a str>,
    /// Deletes the rows that the tables hold already.
    pub replace: bool,
    /// Whether `once`, and so the table of loaded files, will be used.
    pub once: bool,
    /// Whether the rows have sensitive values, which no error may repeat.
    pub hides_values: bool,
    /// The zone of the local times that go into `timestamptz` columns.
    pub time_zone: Option<&'a str>,
}
