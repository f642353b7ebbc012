//! How the report looks on a terminal and in a pipe.

use std::fs::File;
use std::io::Read;
use std::os::fd::{FromRawFd, OwnedFd};
use std::process::Stdio;
use std::ptr::null_mut;

use testkit::Program;
use unicode_width::UnicodeWidthStr;

use crate::{cells, program, saving};

fn plain(name: &str) -> Program {
    let wishes = ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "COLUMNS", "CI"];
    wishes.into_iter().fold(program(name), Program::env_remove).env("TERM", "xterm")
}

/// What the program writes to a stderr that is a terminal with this many columns.
fn on_terminal(mut program: Program, columns: u16) -> String {
    let mut size = libc::winsize { ws_row: 24, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    let (mut screen, mut device) = (0, 0);
    // SAFETY: the pointers are valid or null, and success gives two descriptors that nobody owns.
    let (mut screen, device) = unsafe {
        let size = &raw mut size;
        assert_eq!(libc::openpty(&mut screen, &mut device, null_mut(), null_mut(), size), 0);
        (File::from_raw_fd(screen), OwnedFd::from_raw_fd(device))
    };
    let mut child = program.command.stderr(device).spawn().unwrap();
    program.command.stderr(Stdio::null());
    let mut shown = Vec::new();
    // Linux ends it with an error, once nobody has the device open.
    let _ = screen.read_to_end(&mut shown);
    assert!(child.wait().unwrap().success());
    String::from_utf8(shown).unwrap()
}

fn widest(printed: &str) -> usize {
    let wrapped = printed.lines().filter(|line| !line.contains("ANYPROF_FILTER"));
    wrapped.map(|line| line.trim_end().width()).max().unwrap()
}

#[test]
fn it_fills_the_terminal_and_keeps_names_apart() {
    for columns in [40, 80, 200] {
        let printed = on_terminal(plain("hard_to_print").env("NO_COLOR", "1"), columns);
        assert_eq!(widest(&printed), usize::from(columns), "{printed}");
        for part in ["stiffness ", "::mass ", "行列", "el_16 ", "task [4 threads] ", " log"] {
            assert!(printed.contains(part), "no {part:?} in\n{printed}");
        }
    }
}

#[test]
fn a_pipe_gets_the_width_in_columns_or_else_160() {
    assert_eq!(widest(&plain("hard_to_print").run().stderr), 160);
    assert_eq!(widest(&plain("hard_to_print").env("COLUMNS", "72").run().stderr), 72);
}

#[test]
fn only_a_terminal_that_wants_colour_gets_it() {
    let awkward = || plain("hard_to_print");
    assert!(on_terminal(awkward(), 80).contains("\x1b[31merror after"));
    assert!(!on_terminal(awkward().env("NO_COLOR", "1"), 80).contains('\x1b'));
    assert!(!on_terminal(awkward().env("TERM", "dumb"), 80).contains('\x1b'));
    assert!(!awkward().run().stderr.contains('\x1b'));
    assert!(awkward().env("CLICOLOR_FORCE", "1").run().stderr.contains('\x1b'));
}

#[test]
fn pools_merge_and_what_is_folded_is_counted() {
    let printed = plain("hard_to_print").run().succeeded().stderr;
    assert_eq!(cells(&printed, "task [4 threads]")[0], "4");
    assert!(printed.contains("│ └ (self) "), "{printed}");
    assert!(printed.contains("cell 7 is") && printed.contains(", 92 times)"), "{printed}");

    let folded: usize = cells(&printed, "more)")[0].parse().unwrap();
    assert!(printed.contains(&format!("({folded} more)")));
    assert_eq!(printed.matches("├ sibling ").count() + folded, 100, "{printed}");
}

#[test]
fn a_closed_stderr_costs_neither_the_exit_status_nor_the_saved_report() {
    let mut closed = saving("dies_of_sigpipe");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(closed.command.stderr(writer).status().unwrap().code(), Some(0));
    assert!(closed.folder().join("run.json").exists());

    let absent = saving("exits").under("sh", &["-c", r#"exec "$@" 2>&-"#, "sh"]);
    assert!(absent.run().exited_with(3).path("run.json").exists());
}
