//! Instrumented code, and the frames that puffin's own reader then finds.

use std::sync::{Barrier, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyprof::{
    profile_frame, profile_scope, profile_text, profile_thread, profile_value, profile_zone,
};
use puffin::{GlobalFrameView, GlobalProfiler, Reader, Scope, ScopeCollection, Stream};
use puffin_backend::{PUFFIN, set_scopes_on};

/// A sink for one test's frames. puffin is global, so the tests take turns.
struct Viewer {
    view: GlobalFrameView,
    _turn: MutexGuard<'static, ()>,
}

impl Viewer {
    fn connect() -> Self {
        static TURN: LazyLock<Mutex<()>> = LazyLock::new(|| {
            anyprof::set_profiler(&PUFFIN).unwrap();
            Mutex::new(())
        });
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        set_scopes_on(true);
        anyprof::flush();
        let view = GlobalFrameView::default();
        GlobalProfiler::lock().emit_scope_snapshot();
        profile_thread!("test");
        Self { view, _turn }
    }

    /// Each frame so far, as `thread: name "text" (inner scopes)`, with `; ` between threads.
    fn published(&self) -> Vec<String> {
        let view = self.view.lock();
        let frames = view.recent_frames().map(|frame| {
            let frame = frame.unpacked().ok().unwrap();
            let threads = frame.thread_streams.iter().map(|(thread, info)| {
                let tree = outline(&info.stream, 0, view.scope_collection());
                format!("{}: {tree}", thread.name)
            });
            let mut threads: Vec<_> = threads.collect();
            threads.sort();
            threads.join("; ")
        });
        frames.collect()
    }

    fn flushed(&self) -> Vec<String> {
        anyprof::flush();
        self.published()
    }
}

fn outline(stream: &Stream, offset: u64, names: &ScopeCollection) -> String {
    let describe = |scope: Scope<'_>| {
        let mut line = names.fetch_by_id(&scope.id).unwrap().name().to_string();
        if !scope.record.data.is_empty() {
            line += &format!(" {:?}", scope.record.data);
        }
        if scope.child_begin_position < scope.child_end_position {
            line += &format!(" ({})", outline(stream, scope.child_begin_position, names));
        }
        line
    };
    let scopes = Reader::with_offset(stream, offset).unwrap();
    scopes.map(|scope| describe(scope.unwrap())).collect::<Vec<_>>().join(", ")
}

#[test]
fn zones_keep_their_nesting_names_and_texts() {
    fn solve(level: u8) {
        profile_scope!();
        profile_text!("before");
        {
            profile_scope!("level {level}");
            profile_value!(0.5);
            profile_zone!("smooth").end();
        }
        profile_zone!("restrict").end();
        profile_value!("flop", 8);
    }
    let viewer = Viewer::connect();
    solve(2);
    let solve = "zones_keep_their_nesting_names_and_texts::solve";
    let inner = r#"level {level} "level 2, 0.5" (smooth), restrict"#;
    assert_eq!(viewer.flushed(), [format!(r#"test: {solve} "before, 8 flop" ({inner})"#)]);
}

#[test]
fn a_scope_has_its_zones_place_and_times() {
    let viewer = Viewer::connect();
    let before = puffin::now_ns();
    let (zone, line) = (profile_zone!("timed"), line!());
    thread::sleep(Duration::from_millis(20));
    zone.end();
    let after = puffin::now_ns();
    anyprof::flush();

    let view = viewer.view.lock();
    let scopes = view.scope_collection();
    let details = scopes.fetch_by_id(scopes.fetch_by_name("timed").unwrap()).unwrap();
    assert_eq!(details.location(), format!("{}:{line}", file!()));
    let frame = view.latest_frame().unwrap();
    assert!((19_900_000..after - before + 100_000).contains(&frame.duration_ns()));
    // The two clocks start from separate readings of the system's.
    assert!(frame.range_ns().0.abs_diff(before) < 5_000_000_000);
}

#[test]
fn frames_arrive_without_a_flush_even_inside_an_open_zone() {
    let viewer = Viewer::connect();
    let main = profile_zone!("main");
    for step in 0..3 {
        profile_zone!("step {step}").end();
        profile_frame!("another series");
        profile_zone!("draw").end();
        profile_frame!();
    }
    let start = Instant::now();
    while viewer.published().len() < 3 && start.elapsed() < Duration::from_secs(60) {
        thread::sleep(Duration::from_millis(1));
    }
    let steps = [0, 1, 2].map(|step| format!(r#"test: step {{step}} "step {step}", draw"#));
    assert_eq!(viewer.published(), steps);
    main.end();
    assert_eq!(viewer.flushed()[3..], ["test: main"]);
}

#[test]
fn each_running_thread_has_its_own_scopes_in_each_frame() {
    let viewer = Viewer::connect();
    let barrier = Barrier::new(3);
    thread::scope(|threads| {
        for _ in 0..2 {
            let worker = thread::Builder::new().name("worker".to_owned());
            let work = || {
                for name in ["first", "second"] {
                    profile_zone!(name).end();
                    barrier.wait();
                    barrier.wait();
                }
            };
            worker.spawn_scoped(threads, work).unwrap();
        }
        barrier.wait();
        profile_frame!();
        barrier.wait();
        barrier.wait();
        let frames = viewer.flushed();
        barrier.wait();
        assert_eq!(frames, ["worker: first; worker: first", "worker: second; worker: second"]);
    });
}

#[test]
fn a_thread_that_has_ended_is_in_its_frame() {
    let viewer = Viewer::connect();
    let load = || {
        profile_thread!("loader");
        profile_scope!("load");
    };
    thread::spawn(load).join().unwrap();
    profile_zone!("use").end();
    profile_frame!();
    assert_eq!(viewer.flushed(), ["loader: load; test: use"]);
}

#[test]
fn nothing_is_recorded_while_scopes_are_off_but_an_open_zone_still_ends() {
    let viewer = Viewer::connect();
    let open = profile_zone!("open");
    set_scopes_on(false);
    assert!(!anyprof::is_recording());
    profile_zone!("unseen").end();
    open.end();
    set_scopes_on(true);
    profile_zone!("seen").end();
    assert_eq!(viewer.flushed(), ["test: open, seen"]);
}
