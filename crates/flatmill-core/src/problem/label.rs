//! How messages name a field.

#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    /// Such as "columns 3-5"; empty for a field that has no position.
    pub position: String,
    /// Such as "an integer".
    pub expected: String,
}
