//! Every encoding, and the names that it goes by.

use EncodingKind::{Multi, Single};
use encoding_rs as web;

use super::ebcdic;
use super::multi_byte::MultiByteSet;
use super::single_byte::CodePage::{self, Ascii, Dos, Ebcdic, Iso, Koi8U, Web, Windows};

pub(super) enum EncodingKind {
    Utf8,
    Utf16 { big_endian: bool },
    Single(CodePage),
    Multi(MultiByteSet),
}

pub(super) struct CatalogEntry {
    pub name: &'static str,
    /// Its other names, with spaces between them.
    aliases: &'static str,
    pub kind: EncodingKind,
}

const fn entry(name: &'static str, aliases: &'static str, kind: EncodingKind) -> CatalogEntry {
    CatalogEntry { name, aliases, kind }
}

/// The first three entries must stay where they are, since `Encoding` has constants with their indexes.
pub(super) static CATALOG: &[CatalogEntry] = &[
    entry("UTF-8", "unicode-1-1-utf-8 cp65001", EncodingKind::Utf8),
    entry("UTF-16BE", "UnicodeBigUnmarked", EncodingKind::Utf16 { big_endian: true }),
    entry("UTF-16LE", "UnicodeLittleUnmarked UnicodeLittle", EncodingKind::Utf16 { big_endian: false }),
    entry("UTF-16", "Unicode UnicodeBig", EncodingKind::Utf16 { big_endian: true }),
    entry("US-ASCII", "ASCII us ANSI_X3.4-1968 ISO646-US iso-ir-6 IBM367", Single(Ascii)),
    entry("ISO-8859-1", "latin1 l1 iso-ir-100 IBM819", Single(Iso(&web::WINDOWS_1252_INIT))),
    entry("ISO-8859-2", "latin2 l2 iso-ir-101 IBM912", Single(Iso(&web::ISO_8859_2_INIT))),
    entry("ISO-8859-3", "latin3 l3 iso-ir-109", Single(Iso(&web::ISO_8859_3_INIT))),
    entry("ISO-8859-4", "latin4 l4 iso-ir-110", Single(Iso(&web::ISO_8859_4_INIT))),
    entry("ISO-8859-5", "cyrillic iso-ir-144 IBM915", Single(Iso(&web::ISO_8859_5_INIT))),
    entry("ISO-8859-6", "arabic iso-ir-127 ECMA-114 ASMO-708", Single(Iso(&web::ISO_8859_6_INIT))),
    entry("ISO-8859-7", "greek greek8 iso-ir-126 ECMA-118 IBM813", Single(Iso(&web::ISO_8859_7_INIT))),
    entry("ISO-8859-8", "hebrew iso-ir-138 IBM916", Single(Iso(&web::ISO_8859_8_INIT))),
    entry("ISO-8859-9", "latin5 l5 iso-ir-148 IBM920", Single(Iso(&web::WINDOWS_1254_INIT))),
    entry("ISO-8859-10", "latin6 l6 iso-ir-157", Single(Iso(&web::ISO_8859_10_INIT))),
    entry("ISO-8859-11", "TIS-620", Single(Iso(&web::WINDOWS_874_INIT))),
    entry("ISO-8859-13", "latin7 l7", Single(Iso(&web::ISO_8859_13_INIT))),
    entry("ISO-8859-14", "latin8 l8 iso-ir-199", Single(Iso(&web::ISO_8859_14_INIT))),
    entry("ISO-8859-15", "latin9 l9 IBM923", Single(Iso(&web::ISO_8859_15_INIT))),
    entry("ISO-8859-16", "latin10 l10 iso-ir-226", Single(Iso(&web::ISO_8859_16_INIT))),
    entry("windows-874", "", Single(Windows(&web::WINDOWS_874_INIT))),
    entry("windows-1250", "", Single(Windows(&web::WINDOWS_1250_INIT))),
    entry("windows-1251", "", Single(Windows(&web::WINDOWS_1251_INIT))),
    entry("windows-1252", "", Single(Windows(&web::WINDOWS_1252_INIT))),
    entry("windows-1253", "", Single(Windows(&web::WINDOWS_1253_INIT))),
    entry("windows-1254", "", Single(Windows(&web::WINDOWS_1254_INIT))),
    entry("windows-1255", "", Single(Windows(&web::WINDOWS_1255_INIT))),
    entry("windows-1256", "", Single(Windows(&web::WINDOWS_1256_INIT))),
    entry("windows-1257", "", Single(Windows(&web::WINDOWS_1257_INIT))),
    entry("windows-1258", "", Single(Windows(&web::WINDOWS_1258_INIT))),
    entry("KOI8-R", "KOI8", Single(Web(&web::KOI8_R_INIT))),
    entry("KOI8-U", "", Single(Koi8U)),
    entry("macintosh", "mac MacRoman", Single(Web(&web::MACINTOSH_INIT))),
    entry("IBM437", "", Single(Dos(437))),
    entry("IBM737", "", Single(Dos(737))),
    entry("IBM775", "", Single(Dos(775))),
    entry("IBM850", "", Single(Dos(850))),
    entry("IBM852", "", Single(Dos(852))),
    entry("IBM855", "", Single(Dos(855))),
    entry("IBM857", "", Single(Dos(857))),
    entry("IBM00858", "", Single(Dos(858))),
    entry("IBM860", "", Single(Dos(860))),
    entry("IBM861", "", Single(Dos(861))),
    entry("IBM862", "", Single(Dos(862))),
    entry("IBM863", "", Single(Dos(863))),
    entry("IBM865", "", Single(Dos(865))),
    entry("IBM866", "", Single(Dos(866))),
    entry("IBM869", "", Single(Dos(869))),
    entry("Shift_JIS", "SJIS MS_Kanji", Multi(MultiByteSet::ShiftJis)),
    entry("windows-31j", "windows-932", Multi(MultiByteSet::Windows31j)),
    entry("EUC-JP", "", Multi(MultiByteSet::EucJp)),
    entry("GB2312", "EUC-CN", Multi(MultiByteSet::Gb2312)),
    entry("GBK", "windows-936", Multi(MultiByteSet::Gbk)),
    entry("GB18030", "", Multi(MultiByteSet::Gb18030)),
    entry("Big5", "windows-950", Multi(MultiByteSet::Big5)),
    entry("EUC-KR", "KS_C_5601-1987 KSC5601", Multi(MultiByteSet::EucKr)),
    entry("windows-949", "UHC", Multi(MultiByteSet::Windows949)),
    entry("IBM037", "ebcdic-cp-us ebcdic-cp-ca ebcdic-cp-nl ebcdic-cp-wt", Single(Ebcdic(ebcdic::IBM037))),
    entry("IBM273", "", Single(Ebcdic(ebcdic::IBM273))),
    entry("IBM277", "ebcdic-cp-dk ebcdic-cp-no", Single(Ebcdic(ebcdic::IBM277))),
    entry("IBM278", "ebcdic-cp-fi ebcdic-cp-se", Single(Ebcdic(ebcdic::IBM278))),
    entry("IBM280", "ebcdic-cp-it", Single(Ebcdic(ebcdic::IBM280))),
    entry("IBM284", "ebcdic-cp-es", Single(Ebcdic(ebcdic::IBM284))),
    entry("IBM285", "ebcdic-cp-gb", Single(Ebcdic(ebcdic::IBM285))),
    entry("IBM297", "ebcdic-cp-fr", Single(Ebcdic(ebcdic::IBM297))),
    entry("IBM500", "ebcdic-cp-be ebcdic-cp-ch", Single(Ebcdic(ebcdic::IBM500))),
    entry("IBM870", "ebcdic-cp-roece ebcdic-cp-yu", Single(Ebcdic(ebcdic::IBM870))),
    entry("IBM871", "ebcdic-cp-is", Single(Ebcdic(ebcdic::IBM871))),
    entry("IBM875", "", Single(Ebcdic(ebcdic::IBM875))),
    entry("IBM1026", "", Single(Ebcdic(ebcdic::IBM1026))),
    entry("IBM1047", "", Single(Ebcdic(ebcdic::IBM1047))),
    entry("IBM01140", "", Single(Ebcdic(ebcdic::IBM1140))),
    entry("IBM01141", "", Single(Ebcdic(ebcdic::IBM1141))),
    entry("IBM01142", "", Single(Ebcdic(ebcdic::IBM1142))),
    entry("IBM01143", "", Single(Ebcdic(ebcdic::IBM1143))),
    entry("IBM01144", "", Single(Ebcdic(ebcdic::IBM1144))),
    entry("IBM01145", "", Single(Ebcdic(ebcdic::IBM1145))),
    entry("IBM01146", "", Single(Ebcdic(ebcdic::IBM1146))),
    entry("IBM01147", "", Single(Ebcdic(ebcdic::IBM1147))),
    entry("IBM01148", "", Single(Ebcdic(ebcdic::IBM1148))),
    entry("IBM01149", "", Single(Ebcdic(ebcdic::IBM1149))),
];

pub(super) fn position(name: &str) -> Option<usize> {
    let wanted = key(name);
    let find = |wanted: &str| {
        let names = |entry: &CatalogEntry| entry.aliases.split_whitespace().chain([entry.name]);
        CATALOG.iter().position(|entry| names(entry).any(|name| key(name) == wanted))
    };
    // Each pair is a prefix that the name may have, and the prefix that the catalog may have instead.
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
