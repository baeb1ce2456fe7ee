//! Checks the tables against GNU `iconv`, and decoding, counting and searching against each other.

use proptest::prelude::*;

use super::{Encoding, Finder};

fn named(name: &str) -> Encoding {
    Encoding::named(name).unwrap_or_else(|| panic!("{name} is unknown"))
}

fn decode(encoding: Encoding, bytes: &[u8]) -> (String, Vec<usize>) {
    let mut out = Vec::new();
    let mut bad = Vec::new();
    encoding.decode(bytes, &mut out, &mut bad);
    (String::from_utf8(out).unwrap(), bad)
}

#[test]
fn names_and_aliases() {
    for name in Encoding::names() {
        assert_eq!(named(&name.to_lowercase()).name(), name);
    }
    let aliases = "utf8=UTF-8 latin1=ISO-8859-1 8859_1=ISO-8859-1 ISO_8859-1:1987=ISO-8859-1 csISOLatin2=ISO-8859-2 \
        Cp1252=windows-1252 cp037=IBM037 ibm-37=IBM037 ibm-1047=IBM1047 cp1140=IBM01140 CCSID01141=IBM01141 \
        MS932=windows-31j x-windows-949=windows-949 cp437=IBM437 csShiftJIS=Shift_JIS x-MacRoman=macintosh";
    for (alias, name) in aliases.split(' ').map(|pair| pair.split_once('=').unwrap()) {
        assert_eq!(named(alias).name(), name);
    }
    for unknown in ["", "cp", "ebcdic", "ISO-8859-12", "ISO-2022-JP", "UTF-32"] {
        assert_eq!(Encoding::named(unknown), None);
    }
}

#[test]
fn a_bom_decides_among_unicode_encodings() {
    assert_eq!(Encoding::UTF_8.with_bom(b"\xFF\xFEa\0"), (named("UTF-16LE"), 2));
    assert_eq!(named("UTF-16LE").with_bom(b"\xFE\xFF"), (named("UTF-16BE"), 2));
    assert_eq!(named("UTF-16").with_bom(b"\xEF\xBB\xBF"), (named("UTF-8"), 3));
    assert_eq!(named("UTF-16").with_bom(b"\0a"), (named("UTF-16BE"), 0));
    assert_eq!(named("latin1").with_bom(b"\xEF\xBB\xBF"), (named("latin1"), 0));
}

#[test]
fn each_forbidden_unit_is_replaced_and_listed() {
    for (name, bytes, text, bad) in [
        ("UTF-8", &b"a\xE2\x82|\xEF\xBF\xBD"[..], "a��|�", &[1, 4][..]),
        ("UTF-16LE", b"\0\xD8a\0b", "�a�", &[0, 4]),
        ("ASCII", b"a\xE9", "a�", &[1]),
        ("Shift_JIS", b"\x87\x40\x83\n", "�@�\n", &[0, 4]),
        ("GBK", b"\x81\x30\x81\x30", "�0�0", &[0, 4]),
        ("EUC-KR", b"\x81\x41", "�A", &[0]),
    ] {
        assert_eq!(decode(named(name), bytes), (text.into(), bad.into()), "{name}");
    }
}

#[test]
fn look_alikes_are_not_encoded() {
    for (name, c) in [("Shift_JIS", '①'), ("windows-31j", '¥'), ("latin1", '€'), ("GBK", '😀'), ("EUC-KR", '똠')]
    {
        assert_eq!(named(name).encode(&format!("a{c}")), Err(c));
    }
}

#[test]
fn ebcdic_line_ends_and_ascii() {
    for encoding in Encoding::names().map(named) {
        assert_eq!(encoding.ascii_table().is_some(), encoding.is_ebcdic());
        let Some(table) = encoding.ascii_table() else { continue };
        assert_eq!(encoding.encode("\n\u{85}").unwrap(), [0x25, 0x15]);
        assert_eq!([table[0xC1], table[0x25], table[0x15]], [b'A', b'\n', 0xFF]);
    }
}

#[test]
fn euro_pages_differ_from_their_twins_by_the_euro_alone() {
    let bytes: Vec<u8> = (0..=255).collect();
    for (euro, twin) in (1140..).zip([37, 273, 277, 278, 280, 284, 285, 297, 500, 871]) {
        let [euro, twin] = [euro, twin].map(|page| named(&format!("cp{page}")).decode_lossy(&bytes));
        assert_eq!(euro, twin.replace('¤', "€"));
    }
}

// Other systems' iconv has other tables and few EBCDIC pages.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod against_iconv {
    use super::*;

    fn iconv(from: &str, to: &str, input: &[u8]) -> Vec<u8> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, input).unwrap();
        let arguments = ["-c", "-f", from, "-t", to];
        std::process::Command::new("iconv").args(arguments).arg(file.path()).output().unwrap().stdout
    }

    /// Bytes where GNU iconv departs from Java, which we follow. In 278, 285 and 871 it also departs from its own
    /// tables for their euro twins.
    const DEPARTURES: &[(&str, u8, char)] = &[
        ("IBM278", 0x71, '\u{5C}'),
        ("IBM278", 0xE0, '\u{C9}'),
        ("IBM285", 0xA1, '\u{AF}'),
        ("IBM870", 0xB0, '\u{2D9}'),
        ("IBM871", 0x4A, '\u{DE}'),
        ("IBM871", 0xC0, '\u{FE}'),
        ("IBM875", 0x6A, '\u{7C}'),
        ("IBM875", 0x74, '\u{A0}'),
        ("IBM875", 0xDD, '\u{387}'),
        ("IBM1026", 0x9D, '\u{B8}'),
        ("IBM1026", 0xBC, '\u{AF}'),
        ("macintosh", 0xC6, '\u{2206}'),
        ("macintosh", 0xF0, '\u{F8FF}'),
    ];

    #[test]
    fn every_single_byte_table() {
        let mut wrong = Vec::new();
        for encoding in Encoding::names().map(named).filter(|encoding| encoding.is_single_byte()) {
            let name = encoding.name().replace("IBM008", "IBM8").replace("IBM011", "IBM11").replace("IBM737", "CP737");
            let gap = encoding.encode("01").unwrap();
            let input: Vec<u8> = (0..=255).flat_map(|byte| [byte, gap[0], gap[1]]).collect();
            let output = String::from_utf8(iconv(&name, "UTF-8", &input)).unwrap();
            assert_eq!(output.split_terminator("01").count(), 256, "{name}");
            for (byte, expected) in (0..=255).zip(output.split("01")) {
                let departure = DEPARTURES.iter().find(|(page, at, _)| *page == name && *at == byte);
                let expected = departure.map(|(.., c)| *c).or(expected.chars().next());
                let (text, bad) = decode(encoding, &[byte]);
                if text.chars().next().filter(|_| bad.is_empty()) != expected {
                    wrong.push(format!("{name} {byte:02X}: {text:?}, not {expected:?}"));
                } else if bad.is_empty() {
                    assert_eq!(encoding.encode(&text), Ok(vec![byte]), "{name}");
                }
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn multi_byte_samples() {
        for (name, text) in [
            ("UTF-16LE", "a run of ASCII longer than a block, é日😀"),
            ("UTF-16BE", "a run of ASCII longer than a block, é日😀"),
            ("Shift_JIS", "ポ|表ｶﾅ 〜‖−¢£¬"),
            ("windows-31j", "ポ|表ｶﾅ ～①髙Ⅰⅰ∵￢\u{E000}"),
            ("EUC-JP", "日本語|ｶﾅ 〜−丂é"),
            ("GB2312", "中文|汉字"),
            ("GBK", "中文|億镕€"),
            ("GB18030", "中文|億€ß😀"),
            ("Big5", "中文|許功蓋十"),
            ("EUC-KR", "한국어|漢"),
            ("UHC", "한국어|똠"),
        ] {
            let bytes = iconv("UTF-8", name, text.as_bytes());
            assert_eq!(decode(named(name), &bytes), (text.into(), vec![]), "{name}");
            assert_eq!(named(name).encode(text), Ok(bytes), "{name}");
        }
    }
}

/// An encoding, and bytes that mix its characters, ASCII runs, likely lead and trail bytes, and noise.
fn inputs() -> impl Strategy<Value = (Encoding, Vec<u8>)> {
    let names = "UTF-8 UTF-16LE UTF-16BE cp1252 cp037 cp875 SJIS MS932 EUC-JP GB2312 GBK GB18030 Big5 EUC-KR UHC";
    prop::sample::select(names.split(' ').map(named).collect::<Vec<_>>()).prop_flat_map(|encoding| {
        let texts = ["|", "||", "0", "\n", "ポ", "中", "億", "é", "丂", "😀", "some twenty ASCII bytes"];
        let piece = prop_oneof![
            prop::sample::select(texts.map(|text| encoding.encode(text).unwrap_or_default()).to_vec()),
            prop::sample::select(&b"\0|0\x81\x83\x8F\xA4\xB0\xD8\xDC\xE0\xED\xF0\xF4"[..]).prop_map(|byte| vec![byte]),
            any::<u8>().prop_map(|byte| vec![byte]),
        ];
        prop::collection::vec(piece, 0..24).prop_map(move |pieces| (encoding, pieces.concat()))
    })
}

/// The start of each character, then the end.
fn boundaries(encoding: Encoding, bytes: &[u8]) -> Vec<usize> {
    let next = |&at: &usize| {
        (at < bytes.len()).then(|| bytes.len().min(at + encoding.char_len(&bytes[at..]).unwrap_or(encoding.unit())))
    };
    std::iter::successors(Some(0), next).collect()
}

proptest! {
    #![proptest_config(flatmill_testing::config(3000))]

    #[test]
    fn decoding_agrees_with_counting((encoding, bytes) in inputs(), cut: prop::sample::Index) {
        let starts = boundaries(encoding, &bytes);
        let (text, bad) = decode(encoding, &bytes);
        prop_assert_eq!(text.chars().count(), starts.len() - 1);
        for (index, (offset, c)) in text.char_indices().enumerate() {
            let (alone, bad_alone) = decode(encoding, &bytes[starts[index]..starts[index + 1]]);
            prop_assert_eq!((alone, !bad_alone.is_empty()), (c.to_string(), bad.contains(&offset)));
            prop_assert_eq!(encoding.advance(&bytes, index, true), (index, starts[index]));
            if !bad.contains(&offset) {
                prop_assert_eq!(encoding.decode_lossy(&encoding.encode(&c.to_string()).unwrap()), c.to_string());
            }
        }
        prop_assert_eq!(encoding.advance(&bytes, usize::MAX, true), (starts.len() - 1, bytes.len()));

        let cut = cut.index(bytes.len() + 1);
        let (chars, at) = encoding.advance(&bytes[..cut], usize::MAX, false);
        prop_assert!(starts[chars] == at && cut - at < 4);

        if encoding.is_utf8() {
            let chunks = bytes.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"�".repeat(chunk.invalid().len()));
            prop_assert_eq!(text, chunks.collect::<String>());
        }
    }

    #[test]
    fn finder_agrees_with_trying_each_boundary((encoding, bytes) in inputs()) {
        let starts = boundaries(encoding, &bytes);
        for needle in ["|", "||", "0", "\n", "中", "|ポ", ""].iter().filter_map(|text| encoding.encode(text).ok()) {
            let expected = starts.iter().copied().find(|&at| bytes[at..].starts_with(&needle));
            prop_assert_eq!(Finder::new(encoding, needle).find(&bytes), expected);
        }
    }
}
