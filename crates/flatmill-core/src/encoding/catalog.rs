//! Every encoding, and the names that it goes by.

use Kind::{Multi, Single};
use encoding_rs as web;

use super::ebcdic;
use super::multi_byte::Set;
use super::single_byte::Page::{self, Ascii, Dos, Ebcdic, Iso, Koi8U, Web, Windows};

pub enum Kind {
    Utf8,
    Utf16 { big_endian: bool },
    Single(Page),
    Multi(Set),
}

/// Canonical name, aliases and kind. `Encoding`'s constants are the positions of the first three.
pub static CATALOG: &[(&str, &str, Kind)] = &[
    ("UTF-8", "unicode-1-1-utf-8 cp65001", Kind::Utf8),
    ("UTF-16BE", "UnicodeBigUnmarked", Kind::Utf16 { big_endian: true }),
    ("UTF-16LE", "UnicodeLittleUnmarked UnicodeLittle", Kind::Utf16 { big_endian: false }),
    ("UTF-16", "Unicode UnicodeBig", Kind::Utf16 { big_endian: true }),
    ("US-ASCII", "ASCII us ANSI_X3.4-1968 ISO646-US iso-ir-6 IBM367", Single(Ascii)),
    ("ISO-8859-1", "latin1 l1 iso-ir-100 IBM819", Single(Iso(&web::WINDOWS_1252_INIT))),
    ("ISO-8859-2", "latin2 l2 iso-ir-101 IBM912", Single(Iso(&web::ISO_8859_2_INIT))),
    ("ISO-8859-3", "latin3 l3 iso-ir-109", Single(Iso(&web::ISO_8859_3_INIT))),
    ("ISO-8859-4", "latin4 l4 iso-ir-110", Single(Iso(&web::ISO_8859_4_INIT))),
    ("ISO-8859-5", "cyrillic iso-ir-144 IBM915", Single(Iso(&web::ISO_8859_5_INIT))),
    ("ISO-8859-6", "arabic iso-ir-127 ECMA-114 ASMO-708", Single(Iso(&web::ISO_8859_6_INIT))),
    ("ISO-8859-7", "greek greek8 iso-ir-126 ECMA-118 IBM813", Single(Iso(&web::ISO_8859_7_INIT))),
    ("ISO-8859-8", "hebrew iso-ir-138 IBM916", Single(Iso(&web::ISO_8859_8_INIT))),
    ("ISO-8859-9", "latin5 l5 iso-ir-148 IBM920", Single(Iso(&web::WINDOWS_1254_INIT))),
    ("ISO-8859-10", "latin6 l6 iso-ir-157", Single(Iso(&web::ISO_8859_10_INIT))),
    ("ISO-8859-11", "TIS-620", Single(Iso(&web::WINDOWS_874_INIT))),
    ("ISO-8859-13", "latin7 l7", Single(Iso(&web::ISO_8859_13_INIT))),
    ("ISO-8859-14", "latin8 l8 iso-ir-199", Single(Iso(&web::ISO_8859_14_INIT))),
    ("ISO-8859-15", "latin9 l9 IBM923", Single(Iso(&web::ISO_8859_15_INIT))),
    ("ISO-8859-16", "latin10 l10 iso-ir-226", Single(Iso(&web::ISO_8859_16_INIT))),
    ("windows-874", "", Single(Windows(&web::WINDOWS_874_INIT))),
    ("windows-1250", "", Single(Windows(&web::WINDOWS_1250_INIT))),
    ("windows-1251", "", Single(Windows(&web::WINDOWS_1251_INIT))),
    ("windows-1252", "", Single(Windows(&web::WINDOWS_1252_INIT))),
    ("windows-1253", "", Single(Windows(&web::WINDOWS_1253_INIT))),
    ("windows-1254", "", Single(Windows(&web::WINDOWS_1254_INIT))),
    ("windows-1255", "", Single(Windows(&web::WINDOWS_1255_INIT))),
    ("windows-1256", "", Single(Windows(&web::WINDOWS_1256_INIT))),
    ("windows-1257", "", Single(Windows(&web::WINDOWS_1257_INIT))),
    ("windows-1258", "", Single(Windows(&web::WINDOWS_1258_INIT))),
    ("KOI8-R", "KOI8", Single(Web(&web::KOI8_R_INIT))),
    ("KOI8-U", "", Single(Koi8U)),
    ("macintosh", "mac MacRoman", Single(Web(&web::MACINTOSH_INIT))),
    ("IBM437", "", Single(Dos(437))),
    ("IBM737", "", Single(Dos(737))),
    ("IBM775", "", Single(Dos(775))),
    ("IBM850", "", Single(Dos(850))),
    ("IBM852", "", Single(Dos(852))),
    ("IBM855", "", Single(Dos(855))),
    ("IBM857", "", Single(Dos(857))),
    ("IBM00858", "", Single(Dos(858))),
    ("IBM860", "", Single(Dos(860))),
    ("IBM861", "", Single(Dos(861))),
    ("IBM862", "", Single(Dos(862))),
    ("IBM863", "", Single(Dos(863))),
    ("IBM865", "", Single(Dos(865))),
    ("IBM866", "", Single(Dos(866))),
    ("IBM869", "", Single(Dos(869))),
    ("Shift_JIS", "SJIS MS_Kanji", Multi(Set::ShiftJis)),
    ("windows-31j", "windows-932", Multi(Set::Windows31j)),
    ("EUC-JP", "", Multi(Set::EucJp)),
    ("GB2312", "EUC-CN", Multi(Set::Gb2312)),
    ("GBK", "windows-936", Multi(Set::Gbk)),
    ("GB18030", "", Multi(Set::Gb18030)),
    ("Big5", "windows-950", Multi(Set::Big5)),
    ("EUC-KR", "KS_C_5601-1987 KSC5601", Multi(Set::EucKr)),
    ("windows-949", "UHC", Multi(Set::Windows949)),
    ("IBM037", "ebcdic-cp-us ebcdic-cp-ca ebcdic-cp-nl ebcdic-cp-wt", Single(Ebcdic(ebcdic::IBM037))),
    ("IBM273", "", Single(Ebcdic(ebcdic::IBM273))),
    ("IBM277", "ebcdic-cp-dk ebcdic-cp-no", Single(Ebcdic(ebcdic::IBM277))),
    ("IBM278", "ebcdic-cp-fi ebcdic-cp-se", Single(Ebcdic(ebcdic::IBM278))),
    ("IBM280", "ebcdic-cp-it", Single(Ebcdic(ebcdic::IBM280))),
    ("IBM284", "ebcdic-cp-es", Single(Ebcdic(ebcdic::IBM284))),
    ("IBM285", "ebcdic-cp-gb", Single(Ebcdic(ebcdic::IBM285))),
    ("IBM297", "ebcdic-cp-fr", Single(Ebcdic(ebcdic::IBM297))),
    ("IBM500", "ebcdic-cp-be ebcdic-cp-ch", Single(Ebcdic(ebcdic::IBM500))),
    ("IBM870", "ebcdic-cp-roece ebcdic-cp-yu", Single(Ebcdic(ebcdic::IBM870))),
    ("IBM871", "ebcdic-cp-is", Single(Ebcdic(ebcdic::IBM871))),
    ("IBM875", "", Single(Ebcdic(ebcdic::IBM875))),
    ("IBM1026", "", Single(Ebcdic(ebcdic::IBM1026))),
    ("IBM1047", "", Single(Ebcdic(ebcdic::IBM1047))),
    ("IBM01140", "", Single(Ebcdic(ebcdic::IBM1140))),
    ("IBM01141", "", Single(Ebcdic(ebcdic::IBM1141))),
    ("IBM01142", "", Single(Ebcdic(ebcdic::IBM1142))),
    ("IBM01143", "", Single(Ebcdic(ebcdic::IBM1143))),
    ("IBM01144", "", Single(Ebcdic(ebcdic::IBM1144))),
    ("IBM01145", "", Single(Ebcdic(ebcdic::IBM1145))),
    ("IBM01146", "", Single(Ebcdic(ebcdic::IBM1146))),
    ("IBM01147", "", Single(Ebcdic(ebcdic::IBM1147))),
    ("IBM01148", "", Single(Ebcdic(ebcdic::IBM1148))),
    ("IBM01149", "", Single(Ebcdic(ebcdic::IBM1149))),
];

pub fn position(name: &str) -> Option<usize> {
    let wanted = key(name);
    let find = |wanted: &str| {
        CATALOG
            .iter()
            .position(|(name, aliases, _)| aliases.split_whitespace().chain([*name]).any(|n| key(n) == wanted))
    };
    // A name's start, and what the catalog may have in its place.
    let spellings = [
        ("", ""),
        ("cp", "ibm"),
        ("cp", "windows"),
        ("ms", "windows"),
        ("ccsid", "ibm"),
        ("cs", ""),
        ("csiso", ""),
        ("", "iso"),
        ("", "ibm"),
        ("", "windows"),
    ];
    spellings.iter().find_map(|(start, listed)| find(&format!("{listed}{}", wanted.strip_prefix(start)?)))
}

/// A name less its case, punctuation, `x-`, `:year` and the zeros that pad its number.
fn key(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let name = name.strip_prefix("x-").unwrap_or(&name);
    let name = name.split_once(':').map_or(name, |(name, _year)| name);
    let mut key = String::new();
    for c in name.chars().filter(|c| c.is_alphanumeric()) {
        if c != '0' || key.ends_with(|last: char| last.is_ascii_digit()) {
            key.push(c);
        }
    }
    key
}
