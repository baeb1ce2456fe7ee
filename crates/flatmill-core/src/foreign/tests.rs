use std::io::{self, Read};

use super::*;

fn from_hex(text: &str) -> Vec<u8> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn the_messages_of_gnupg_are_told() {
    let starts = [
        // With a password.
        "8c0d04090302620e99d90a3102d0ffd24201566b",
        // With a public key.
        "845e038b1ec00b12ccebbd1201074030e3622fa2adc426c3c5e33d9a1eb238a73139cbcf627b15a8dfba8dfe3f700a30a596f456\
         5da5efd710324a2f50d9a3ad62acb79c0991354cc2505469bf9caccc16c4ae11a1d81e1c412f34e9f63843a5d24801a7",
        // With a signature.
        "900d030008161ca26ad33700952201ac156205612e7478746b336f0b413130300a423230300a8875",
        // With a signature, and compressed.
        "a3019bc0cbccc02126b328ebb239c35425c635a249ac897a251525d9c6f95c8e8606065c4e4640a2a39485418c8341564c9125fd\
         f83ca1490e6d7a91",
    ];
    for start in starts {
        assert_eq!(Foreign::of(&from_hex(start)), Some(Foreign::Pgp), "{start}");
    }
}

#[test]
fn compress_is_told_by_its_codes() {
    // Each letter of a text without repeats is a code of nine bits.
    let codes = b"A100 Bolts".iter().rfold(0u128, |codes, &letter| codes << 9 | u128::from(letter));
    let packed = [b"\x1F\x9D\x90", &codes.to_le_bytes()[..12]].concat();
    assert_eq!(Foreign::of(&packed), Some(Foreign::Compress));
}

#[test]
fn records_that_start_like_a_foreign_file_are_not_one() {
    let starts: [&[u8]; 14] = [
        b"PAR1",
        b"ARROW1",
        b"BZh9",
        b"Rar!",
        b"PK",
        b"7z",
        b"\x1F\x8B\x08",
        b"\x1F\x9D\x90",
        b"\xFF\xFF\xFF\xFF",
        b"\xC1\x0C\x03",
        b"\xC3\x04\x04",
        b"\x85\x01\x0C\x03",
        b"\xA3\x01",
        b"\xA8\x03",
    ];
    // Text, EBCDIC, packed numbers, low values and high values.
    let fills: [&[u8]; 6] =
        [b"0042 mustard  \n", b"\x40", b"\xF0\xF4\xC1\x40", b"\x01\x23\x4C", b"\x40\0\0\0", b"\xFF"];
    for start in starts {
        for fill in fills {
            let head = [start, &fill.repeat(600)].concat();
            assert_eq!(Foreign::of(&head), None, "{start:?} before {fill:?}");
        }
    }
    assert_eq!(Foreign::of(&[b"\x1F\x9D\x90", &[0; 600][..]].concat()), None);
}

#[test]
fn binary_records_are_never_foreign() {
    let mut state = 1u64;
    let mut byte = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let [.., choice, value] = state.to_le_bytes();
        // Small numbers and EBCDIC letters are what a PGP packet starts with.
        [value, value % 5, 0xC0 + value % 10][usize::from(choice % 3)]
    };
    let bytes: Vec<u8> = std::iter::repeat_with(&mut byte).take(100_000).collect();
    for start in 0..bytes.len() {
        assert_eq!(Foreign::of(&bytes[start..]), None, "from byte {start}");
    }
}

#[test]
fn a_failure_comes_after_the_bytes_before_it() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("broken"))
        }
    }
    for length in [0, 5, HEAD_BYTES, HEAD_BYTES + 5] {
        let text = vec![b'a'; length];
        let mut found = Vec::new();
        let failure = Screened::new(text.chain(Broken), None).read_to_end(&mut found).unwrap_err();
        assert_eq!((found, failure.to_string()), (text, "broken".into()));
    }
}
