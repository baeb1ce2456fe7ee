//! A reject sheet for a caller that takes the clean records itself.

use flatmill::Job;

#[test]
fn a_stream_with_no_reject_file_still_gets_its_sheet() {
    let job = Job::parse("[[record]]\nfields = [{ name = \"count\", width = 1, type = \"integer\" }]").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("back.csv");
    let report = job.run().reader("stock", &b"1\nx\n"[..]).reject_sheet(&path).stream(|_| Ok(())).unwrap();
    assert_eq!((report.reject_files.len(), report.reject_sheets.len()), (0, 1));
    assert_eq!(
        std::fs::read_to_string(path).unwrap().lines().nth(1),
        Some(r#""stock","line 2","count: ""x"" is not an integer","count","x""#)
    );
}
