//! The kinds of check digit that a field can have.

use super::choice::choices;

choices! {
    pub enum Checksum {
        Iban = "iban" as "IBAN",
        AbaRouting = "aba_routing" as "US routing number",
        Luhn = "luhn" as "Luhn, as on cards",
        Gtin = "gtin" as "GTIN, EAN or UPC",
        Isin = "isin" as "ISIN",
    }
}
