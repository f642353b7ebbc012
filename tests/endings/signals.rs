//! Ctrl-C, `SIGTERM` and `SIGHUP` deliver everything, and then the process dies of them.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::Duration;

use testkit::{Finished, Program, or_skip, tool};

use crate::{complaints, program, row, saved};

/// Sends `signals` once the program is ready, and waits for its end.
pub fn signalled(program: Program, signals: &[&str]) -> Finished {
    let running = program.start();
    running.wait_for_output("ready");
    signals.iter().for_each(|signal| running.signal(signal));
    running.finish()
}

#[track_caller]
pub fn assert_delivered_with_open_zone(report: impl AsRef<Path>) {
    let report = saved(report);
    assert_eq!(
        (row(&report.zones, "work").calls, row(&report.zones, "serve").unfinished),
        (1000, 1)
    );
}

fn mentions(file: impl AsRef<Path>, word: &str) -> bool {
    String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(word)
}

#[test]
fn each_signal_delivers_the_report_and_the_trace_and_still_kills() {
    for (name, number) in [("INT", libc::SIGINT), ("TERM", libc::SIGTERM), ("HUP", libc::SIGHUP)] {
        let run = signalled(program("serves"), &[name]);
        assert_eq!((run.status.signal(), complaints(&run.stderr)), (Some(number), vec![]));
        assert_delivered_with_open_zone(run.path("run.json"));
        assert_eq!(row(&saved(run.path("run.json")).ranges, "connection").unfinished, 1);
        assert!(
            run.stderr.contains("serve") && run.stderr.contains(&format!("SIG{name}")),
            "{run:?}"
        );
        assert!(mentions(run.path("run.pftrace"), "connection"));
    }
}

#[test]
fn a_signal_may_interrupt_the_profiler_or_the_allocator() {
    let run = signalled(program("serves_flat_out").env_remove("ANYPROF_TRACE"), &["TERM"]);
    assert_eq!((run.status.signal(), complaints(&run.stderr)), (Some(libc::SIGTERM), vec![]));
    assert_delivered_with_open_zone(run.path("run.json"));
}

#[test]
fn a_second_signal_ends_the_wait() {
    // The report goes to a pipe that is full, where the first signal would wait for two seconds.
    let script = "mkfifo full; exec 3<>full; head -c 65536 /dev/zero >&3; exec \"$@\" 2>&3";
    let running = program("serves").under("sh", &["-c", script, "sh"]).start();
    running.wait_for_output("ready");
    running.signal("TERM");
    running.signal("INT");
    let start = std::time::Instant::now();
    assert!(matches!(running.finish().status.signal(), Some(libc::SIGTERM | libc::SIGINT)));
    assert!(start.elapsed() < Duration::from_millis(1900), "it waited for the whole delivery");
}

#[test]
fn a_handler_that_was_there_before_wins_and_an_ignored_signal_stays_ignored() {
    let run = signalled(program("has_own_handler"), &["HUP", "INT"]).succeeded();
    assert_eq!(row(&saved(run.path("run.json")).zones, "shutdown").calls, 1);
}

#[test]
fn a_tokio_service_shuts_down_its_own_way_and_dies_of_the_signals_that_it_leaves_alone() {
    let run = signalled(program("tokio_service"), &["TERM"]).exited_with(5);
    assert_eq!(row(&saved(run.path("run.json")).zones, "shutdown").calls, 1);

    let run = signalled(program("tokio_service"), &["INT"]);
    assert_eq!(run.status.signal(), Some(libc::SIGINT));
    assert_delivered_with_open_zone(run.path("run.json"));
}

#[test]
fn nothing_is_installed_while_nothing_records_or_when_signals_are_off() {
    let defaults = |program: Program| program.run().succeeded().stdout;
    let printing = || program("prints_its_handlers");
    assert_eq!(defaults(printing()), "default: [false, false, false]\n");
    let untouched = "default: [true, true, true]\n";
    assert_eq!(defaults(printing().env("ANYPROF_SIGNALS", " Off ")), untouched);
    if cfg!(all(feature = "tracy", feature = "nvtx")) {
        assert_eq!(defaults(printing().env("ANYPROF", "tracy,nvtx")), untouched);
    }
}

#[test]
fn a_forked_child_dies_of_its_signal_at_once_and_its_parent_goes_on() {
    let run = program("signals_its_child").run().succeeded();
    assert_eq!(row(&saved(run.path("run.json")).zones, "work").calls, 1000);
}

fn ranks(name: &str, mpirun: &Path) -> Program {
    let program = program(name).env("OMPI_ALLOW_RUN_AS_ROOT", "1");
    let program = program.env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
    program.env("OMPI_MCA_rmaps_base_oversubscribe", "1").under(mpirun, &["-n", "3"])
}

#[test]
fn every_rank_delivers_when_the_launcher_is_interrupted() {
    let running = ranks("serves", &or_skip!(tool("mpirun"))).start();
    running.wait_until(|| running.output().matches("ready").count() == 3);
    running.signal("INT");
    let run = running.finish();
    for rank in 0..3 {
        assert_delivered_with_open_zone(run.path(&format!("run.r{rank}.json")));
    }
}

#[test]
fn ranks_that_are_killed_leave_their_latest_reports() {
    let running = ranks("one_rank_dies", &or_skip!(tool("mpirun"))).start();
    let reports = [0, 1, 2].map(|rank| running.folder().join(format!("run.r{rank}.json")));
    let has_all_work = |path: &Path| {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        anyprof_report::Report::from_json(&text)
            .is_ok_and(|report| report.zones.iter().any(|row| row.calls == 1000))
    };
    running.wait_until(|| reports.iter().all(|path| has_all_work(path)));
    let run = running.finish();
    assert!(!run.status.success());
    reports.iter().for_each(assert_delivered_with_open_zone);
}
