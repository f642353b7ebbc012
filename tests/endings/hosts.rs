//! An instrumented library inside Python, which has signal handling and a shutdown of its own.

use std::os::unix::process::ExitStatusExt;
use std::sync::LazyLock;

use testkit::{Finished, Program};

use crate::compiler::rustc;
use crate::signals::{assert_delivered_with_open_zone, signalled};
use crate::{complaints, recorded, row, saved};

static PLUGIN: LazyLock<Finished> = LazyLock::new(|| {
    rustc("../endings/plugin.rs", "-Cstrip=debuginfo --crate-type=cdylib").run().succeeded()
});

/// Python, which calls the library and then runs `script`.
fn python(script: &str) -> Program {
    let script = format!("import ctypes, sys, time\nctypes.CDLL(sys.argv[1]).serve()\n{script}");
    recorded(Program::new("python3").args(["-u", "-c", &script]).arg(PLUGIN.path("libplugin.so")))
}

#[test]
fn python_dies_of_its_signal_after_the_delivery() {
    for (name, number) in [("INT", libc::SIGINT), ("TERM", libc::SIGTERM)] {
        let run = signalled(python("print('ready'); time.sleep(100)"), &[name]);
        assert_eq!(run.status.signal(), Some(number), "{run:?}");
        assert_eq!(run.stderr.contains("KeyboardInterrupt"), name == "INT");
        assert_delivered_with_open_zone(run.path("run.json"));
    }
}

#[test]
fn python_may_catch_ctrl_c_and_go_on() {
    let script = "try: print('ready'); time.sleep(100)\nexcept KeyboardInterrupt: sys.exit(4)";
    let run = signalled(python(script), &["INT"]).exited_with(4);
    assert_delivered_with_open_zone(run.path("run.json"));
}

#[test]
fn exit_in_a_librarys_constructor_delivers_and_keeps_its_code() {
    let run = python("").env("EXIT_IN_CONSTRUCTOR", "1").run().exited_with(9);
    assert_eq!(complaints(&run.stderr), [""; 0]);
    assert_eq!(row(&saved(run.path("run.json")).zones, "work").calls, 1000);
}
