//! Where the datetimes that an expression makes come from, which tells whether they are local times.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A text that states an offset from UTC.
    Zoned,
    /// A constant that states none.
    Local,
    /// A date, or a text that states none. It is a local time unless that was made from a time in UTC.
    Derived,
}

/// A datetime that an expression made, whether or not that became its result.
#[derive(Clone, Copy, Debug)]
pub struct MadeDatetime {
    pub row: usize,
    pub micros: i64,
    pub origin: Origin,
}
