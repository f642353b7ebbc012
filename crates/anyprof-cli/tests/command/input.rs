//! Files of each version, files that other tools have saved again, and bad ones.

use crate::{VERSION_1, anyprof, assert_says};

#[test]
fn a_version_1_report_opens_in_every_command() {
    let files = [("a", VERSION_1)];
    assert_says(&anyprof("report --all a", &files).run().succeeded(), "half is 0.5");
    for arguments in ["report --all a", "report --flat a", "flamegraph a", "diff a a --min-time 0"]
    {
        assert_says(&anyprof(arguments, &files).run().succeeded(), "Solver::step");
    }
}

#[test]
fn a_report_that_was_saved_again_by_other_tools_reads_the_same() {
    let printed = |contents| anyprof("report --all a", &[("a", contents)]).run().succeeded().stdout;
    let utf16 = format!("\u{feff}{VERSION_1}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n")).into_bytes();
    let extended = VERSION_1.replace("\"line\"", "\"later\": [1], \"line\"").into_bytes();
    for contents in [utf16, windows, extended] {
        assert_eq!(printed(contents), printed(VERSION_1.into()));
    }
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let edited = |from, to| VERSION_1.replacen(from, to, 1).into_bytes();
    for (contents, fault) in [
        (vec![], "the file is empty or truncated"),
        (VERSION_1.as_bytes()[..900].to_vec(), "the file is empty or truncated"),
        (b"{\"traceEvents\": []}".to_vec(), "not an anyprof report"),
        (b"\n\x3a\x32\x1c\n\x0c\x08\x06\x10\xff".to_vec(), "not an anyprof report"),
        (edited("\"version\": 1", "\"version\": 99"), "format version 99 is newer"),
        (edited("\"calls\"", "\"cals\""), "the report is damaged: missing field `calls`"),
        (edited("\"depth\": 0", "\"depth\": 3"), "the report is damaged: the row"),
        (VERSION_1.repeat(2).into_bytes(), "the report is damaged: trailing characters at line"),
    ] {
        for arguments in ["report bad.json", "diff good.json bad.json", "flamegraph bad.json"] {
            let files = [("good.json", VERSION_1.as_bytes()), ("bad.json", &contents)];
            let run = anyprof(arguments, &files).run().exited_with(2);
            assert!(
                run.stderr.starts_with(&format!("anyprof: bad.json: {fault}")),
                "{}",
                run.stderr
            );
            assert_eq!((&*run.stdout, run.stderr.lines().count()), ("", 1));
        }
    }
    let run = anyprof("report a absent", &[("a", VERSION_1)]).run().exited_with(2);
    assert!(run.stderr.starts_with("anyprof: absent: "));
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    for (arguments, code) in [("report a", 0), ("report absent", 2)] {
        let mut command = anyprof(arguments, &[("a", VERSION_1)]);
        let (_, closed) = std::io::pipe().unwrap();
        let piped = command.command.stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(piped.status().unwrap().code(), Some(code));
    }
}
