//! A SAS informat as it is written, such as `$CHAR8.`, `7.2` or `YYMMDD10.`.

use crate::tokens::Token;

#[derive(Clone)]
pub(super) struct Informat {
    pub is_text: bool,
    /// In lower case.
    pub name: String,
    pub width: Option<u32>,
    pub decimals: u32,
}

impl Informat {
    pub(super) fn of(token: Token<'_>) -> Option<Informat> {
        let parts = pattern!(r"^(\$?)(\w*?)([0-9]{0,9})\.([0-9]{0,2})$").captures(token.text)?;
        let [dollar, name, width, decimals] = parts.extract().1;
        let width = width.parse().ok();
        let decimals = decimals.parse().unwrap_or(0);
        let informat = Informat { is_text: !dollar.is_empty(), name: name.to_lowercase(), width, decimals };
        (!name.is_empty() || width.is_some()).then_some(informat)
    }
}
