//! What real programs do inside, around and between the macros.

use std::fmt::{self, Display};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{panic, thread};

use anyprof::backend::{Event, Flush, Site, Span, Thread};
use anyprof::*;

use crate::spy::{self, ONE, Spy, alone, check, saw, spied};

/// Runs a function in the middle of being formatted.
struct Meanwhile(fn() -> fmt::Result);

impl Display for Meanwhile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<")?;
        self.0()?;
        f.write_str(">")
    }
}

struct OnDrop(fn());

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0();
    }
}

fn every_kind_of_event() {
    profile_scope!("z{}", ONE);
    profile_text!("t{}", ONE);
    profile_range!("r").end();
    profile_log!("l{}", ONE);
    profile_plot!("p", 1);
}

const EVERY_KIND: &str = "begin z1; text t1; start r; stop r; log l1; plot p = 1; end z{}";

#[test]
fn an_event_raised_while_formatting_is_recorded_and_both_texts_stay_whole() {
    check(|| {
        let noisy = Meanwhile(|| {
            every_kind_of_event();
            flush();
            set_filter("");
            Ok(())
        });
        profile_scope!("a{noisy}b");
        saw(&format!("{EVERY_KIND}; begin a<>b"));
        profile_text!("a{noisy}b");
        saw(&format!("{EVERY_KIND}; text a<>b"));
        profile_log!("a{noisy}b");
        saw(&format!("{EVERY_KIND}; log a<>b"));
        profile_plot!("a{noisy}b", 1);
        saw(&format!("{EVERY_KIND}; plot a<>b = 1"));
    });
}

#[test]
fn a_display_that_fails_or_panics_leaves_the_profiler_working() {
    check(|| {
        profile_log!("a{}b", Meanwhile(|| Err(fmt::Error)));
        let panics = || profile_zone!("{}", Meanwhile(|| panic!("in Display"))).end();
        assert!(panic::catch_unwind(panics).is_err());
        every_kind_of_event();
        saw(&format!("log a<; {EVERY_KIND}"));
    });
}

#[test]
fn unwinding_ends_zones_and_records_the_events_of_drops_and_hooks() {
    check(|| {
        panic::set_hook(Box::new(|_| profile_log!("hook")));
        let unwound = panic::catch_unwind(|| {
            profile_scope!("outer");
            let _noisy = OnDrop(every_kind_of_event);
            let _range = profile_range!("range");
            panic!();
        });
        drop(panic::take_hook());
        assert!(unwound.is_err());
        saw(&format!("begin outer; start range; log hook; stop range; {EVERY_KIND}; end outer"));
    });
}

#[test]
fn events_from_a_thread_locals_drop_are_recorded_or_skipped_whole() {
    thread_local! {
        static NOISY: OnDrop = const { OnDrop(|| {
            every_kind_of_event();
            profile_thread!("late");
            flush();
        }) };
        static HELD: Zone = profile_zone!("held");
    }
    check(|| {
        let orders: [fn(); 3] = [
            || NOISY.with(|_| {}),
            || NOISY.with(|_| profile_frame!()),
            || (profile_frame!(), NOISY.with(|_| {})).1,
        ];
        for order in orders {
            thread::spawn(order).join().unwrap();
            let seen = spy::take().join("; ");
            let from_drop = seen.trim_start_matches("frame frame").trim_start_matches("; ");
            assert!([EVERY_KIND, ""].contains(&from_drop), "{seen}");
        }
        thread::spawn(|| HELD.with(|_| {})).join().unwrap();
        saw("begin held; end held");
    });
}

/// C libraries clean up in these, after Rust's own thread-locals and thread handle are gone.
#[cfg(unix)]
#[test]
fn a_threads_first_event_may_come_from_a_pthread_destructor() {
    extern "C" fn destructor(_: *mut libc::c_void) {
        every_kind_of_event();
    }
    let body = || {
        let worker = thread::spawn(|| {
            let mut key = 0;
            // SAFETY: `key` is set before its use, and the value is never read through.
            unsafe {
                libc::pthread_key_create(&mut key, Some(destructor));
                libc::pthread_setspecific(key, std::ptr::dangling());
            }
        });
        worker.join().unwrap();
        assert!([EVERY_KIND, ""].contains(&&*spy::take().join("; ")));
    };
    assert_eq!(spied(body).run().succeeded().stderr, "");
}

#[cfg(unix)]
#[test]
fn the_first_event_may_come_from_an_exit_hook() {
    extern "C" fn hook() {
        every_kind_of_event();
    }
    // SAFETY: `hook` is a safe function.
    let run = spied(|| assert_eq!(unsafe { libc::atexit(hook) }, 0)).run().succeeded();
    assert!(spy::at_exit(&run).contains(EVERY_KIND), "{run:?}");
}

#[test]
fn threads_that_race_to_the_first_event_all_get_through_and_share_its_site() {
    check(|| {
        let start = std::sync::Barrier::new(8);
        let name = || (start.wait(), String::from("raced")).1;
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| [name()].iter().for_each(|name| profile_zone!(name).end()));
            }
        });
        let ids: Vec<_> = spy::take_all().iter().filter_map(|seen| Some(seen.site?.id)).collect();
        assert_eq!(ids, [1; 16]);
    });
}

/// The spy, with something else to do in each call.
struct Busy(fn());

impl Profiler for Busy {
    fn zone_begin(&self, thread: &mut Thread, span: &Span<'_>) {
        self.0();
        Spy.zone_begin(thread, span);
    }

    fn zone_end(&self, thread: &mut Thread, site: &'static Site) {
        self.0();
        Spy.zone_end(thread, site);
    }

    fn event(&self, thread: &mut Thread, event: Event<'_>) {
        self.0();
        Spy.event(thread, event);
    }

    fn flush(&self, cause: Flush) {
        self.0();
        Spy.flush(cause);
    }
}

#[test]
fn a_profiler_that_calls_the_facade_is_not_entered_again() {
    let body = || {
        let reenter = || {
            every_kind_of_event();
            profile_scope!(when: false, "muted");
            profile_thread!("inside");
            set_filter("");
            set_enabled(true);
            flush();
            assert!(report().is_empty());
        };
        set_profiler(Box::leak(Box::new(Busy(reenter)))).unwrap();
        profile_scope!("outer {}", ONE);
        profile_text!("text {}", ONE);
        flush();
        saw("begin outer 1; text text 1");
    };
    let run = alone(body).run().succeeded();
    assert_eq!((spy::at_exit(&run), &*run.stderr), ("end outer {}; # Exit", ""));
}

#[test]
fn a_profiler_that_panics_is_dropped_and_the_program_goes_on() {
    static BROKEN: AtomicBool = AtomicBool::new(false);
    let body = || {
        set_profiler(&Busy(|| assert!(!BROKEN.swap(false, Relaxed), "a bug"))).unwrap();
        // The worst moment: a second panic that got out of the guard's `Drop` would abort.
        let unwound = panic::catch_unwind(|| {
            profile_scope!("zone");
            BROKEN.store(true, Relaxed);
            panic::panic_any(7);
        });
        assert_eq!(unwound.unwrap_err().downcast_ref(), Some(&7));
        every_kind_of_event();
        saw("begin zone");
    };
    let run = alone(body).env("RUST_BACKTRACE", "0").run().succeeded();
    assert_eq!(spy::warnings(&run), ["the custom profiler panicked, and gets no more events"]);
}
