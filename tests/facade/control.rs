//! Run-time control, the application's defaults and the variables.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyprof::*;

use crate::spy::{self, SPY, alone, check, saw, spied, unevaluated};

fn call_every_macro_unevaluated() {
    profile_scope!(color: unevaluated::<u32>(), category: unevaluated::<&str>(), "a");
    profile_scope!("{}", unevaluated::<u8>());
    profile_text!("{}", unevaluated::<u8>());
    profile_value!(unevaluated::<u8>());
    profile_value!(unevaluated::<&str>(), unevaluated::<u8>());
    profile_scope!(parent: unevaluated::<ZoneHandle>(), "b");
    profile_range!(when: unevaluated(), unevaluated::<&str>()).end();
    profile_log!(level: unevaluated(), "{}", unevaluated::<u8>());
    profile_plot!(unevaluated::<&str>(), unevaluated::<f64>());
    profile_frame!(unevaluated::<&str>());
    profile_frame_range!(unevaluated::<&str>()).end();
    drop(profile_future!(async {}, "{}", unevaluated::<u8>()));
}

#[test]
fn nothing_is_evaluated_until_a_profiler_is_installed() {
    let body = || {
        call_every_macro_unevaluated();
        assert!(!is_recording());
        let unseen = profile_zone!("unseen");
        set_profiler(&SPY).unwrap();
        unseen.end();
        profile_log!("seen");
        saw("log seen");
        assert_eq!(set_profiler(&SPY), Err(Error::ProfilerAlreadySet));
    };
    alone(body).run().succeeded();
}

#[test]
fn nothing_is_evaluated_while_disabled() {
    check(|| {
        set_enabled(false);
        call_every_macro_unevaluated();
        set_enabled(true);
        assert!(is_recording());
        profile_scope!("open");
        set_enabled(false);
        assert!(!is_recording());
        call_every_macro_unevaluated();
        saw("begin open");
    });
}

#[test]
fn anyprof_off_leaves_an_installed_profiler_out() {
    let body = || {
        call_every_macro_unevaluated();
        profile_thread!(unevaluated::<&str>());
        assert!(!wait_for_profiler(Duration::MAX));
        flush();
        assert!(spy::take_all().is_empty());
    };
    let run = spied(body).env("ANYPROF", " Off ").run().succeeded();
    assert!(!run.stdout.contains("at exit"), "{run:?}");
}

#[test]
fn waiting_ends_when_a_profiler_comes_or_the_time_is_up() {
    let body = || {
        assert!(!wait_for_profiler(Duration::from_millis(5)));
        thread::spawn(|| set_profiler(&SPY));
        assert!(wait_for_profiler(Duration::MAX));
    };
    alone(body).run().succeeded();
}

#[test]
fn variables_override_the_applications_defaults() {
    let shipped = || {
        spied(|| {
            configure(Config::new().backends(&[]).filter("-a")).unwrap();
            profile_log!("a");
            profile_log!("b");
            println!("got {:?}", spy::take());
            assert_eq!(configure(Config::new()), Err(Error::AlreadyStarted));
        })
    };
    for (program, got) in [
        (shipped().env_remove("ANYPROF"), "got []"),
        (shipped().env("ANYPROF", "CUSTOM "), r#"got ["log b"]"#),
        (shipped().env("ANYPROF_FILTER", "-b"), r#"got ["log a"]"#),
    ] {
        let run = program.run().succeeded();
        assert!(run.stdout.contains(got), "{run:?}");
    }
}

#[test]
fn a_mistyped_backend_gets_one_line_and_the_others_run() {
    let run = spied(|| assert!(is_recording())).env("ANYPROF", "custom,trcy").run().succeeded();
    let [line] = spy::warnings(&run)[..] else { panic!("{run:?}") };
    assert!(["ANYPROF", "trcy", "custom"].iter().all(|word| line.contains(word)), "{line}");
}

fn park_inside_a_zone() {
    let (opened, wait) = mpsc::channel();
    thread::spawn(move || {
        profile_scope!("parked");
        opened.send(()).unwrap();
        loop {
            thread::park();
        }
    });
    wait.recv().unwrap();
}

#[test]
fn flush_and_exit_reach_every_thread() {
    let body = || {
        profile_scope!("main");
        park_inside_a_zone();
        spy::take_all();
        flush();
        let flushed = r#"# own; # collect ["main"]; # collect ["parked"]; # Requested"#;
        assert_eq!(spy::all_lines(), flushed);
        std::process::exit(7);
    };
    let run = spied(body).run().exited_with(7);
    assert_eq!(spy::at_exit(&run), r#"end main; # thread end; # collect ["parked"]; # Exit"#);
}

#[test]
fn the_report_is_empty_without_the_recorder() {
    check(|| {
        profile_zone!("a").end();
        let report = report();
        assert!(report.is_empty());
        assert_eq!(format!("{report}{}", report.json()), "");
    });
}
