//! What real programs do inside, around and between the macros.

use std::fmt::{self, Display};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{panic, thread};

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
        // Destructors run newest first, and one of ours closes the thread's zones.
        let orders: [(fn(), String); 3] = [
            (|| NOISY.with(|_| {}), EVERY_KIND.into()),
            (|| NOISY.with(|_| profile_frame!()), "frame frame".into()),
            (|| (profile_frame!(), NOISY.with(|_| {})).1, format!("frame frame; {EVERY_KIND}")),
        ];
        for (order, expected) in orders {
            thread::spawn(order).join().unwrap();
            saw(&expected);
        }
        thread::spawn(|| HELD.with(|_| {})).join().unwrap();
        saw("begin held; end held");
    });
}

/// C libraries clean up in these, in several rounds. By the second, Rust's own thread-locals and its
/// handle to the thread are gone.
#[cfg(unix)]
#[test]
fn a_threads_first_event_may_come_from_a_pthread_destructor() {
    use std::sync::atomic::AtomicU32;
    static KEY: AtomicU32 = AtomicU32::new(0);
    fn set_rounds(rounds: usize) {
        // SAFETY: the key has been created, and its value is never read through.
        unsafe {
            libc::pthread_setspecific(KEY.load(Relaxed), std::ptr::without_provenance(rounds))
        };
    }
    extern "C" fn destructor(rounds: *mut libc::c_void) {
        if rounds.addr() > 1 { set_rounds(rounds.addr() - 1) } else { every_kind_of_event() }
    }
    let body = || {
        // SAFETY: `KEY` is a valid place, and `destructor` a safe function.
        unsafe { libc::pthread_key_create(KEY.as_ptr(), Some(destructor)) };
        for rounds in 1..=3 {
            let worker = thread::Builder::new().name("worker".into());
            worker.spawn(move || set_rounds(rounds)).unwrap().join().unwrap();
            assert_eq!(
                spy::all_lines(),
                format!("# name Some(\"worker\"); {EVERY_KIND}; # thread end")
            );
        }
    };
    assert_eq!(spied(body).run().succeeded().stderr, "");
}

#[cfg(target_os = "linux")]
#[test]
fn a_thread_has_its_whole_rust_name_or_the_one_that_a_c_library_gave_it() {
    check(|| {
        let long = thread::Builder::new().name("a name of more than 15 bytes".into());
        long.spawn(|| profile_frame!()).unwrap().join().unwrap();
        assert!(spy::all_lines().starts_with(r#"# name Some("a name of more than 15 bytes")"#));
        let named_by_c = || {
            // SAFETY: the name ends in a NUL, and fits.
            unsafe { libc::pthread_setname_np(libc::pthread_self(), c"omp worker".as_ptr()) };
            profile_frame!();
        };
        thread::spawn(named_by_c).join().unwrap();
        assert!(spy::all_lines().starts_with(r#"# name Some("omp worker")"#));
    });
}

#[cfg(unix)]
#[test]
fn no_event_changes_errno_whatever_the_backend_does() {
    fn fail(number: i32) {
        // SAFETY: neither call has an effect, since both are refused.
        let result =
            unsafe { if number == libc::EBADF { libc::close(-1) } else { libc::kill(0, -1) } };
        assert_eq!(result, -1);
    }
    let body = || {
        set_profiler(&Spy(|| fail(libc::EINVAL))).unwrap();
        let long = "x".repeat(1000);
        let calls: [&dyn Fn(); 5] = [
            &every_kind_of_event,
            &|| profile_log!("{long}\0"),
            &|| crate::futures::finish(profile_future!(async {}, range: true, "{long}")),
            &|| profile_thread!("renamed"),
            &flush,
        ];
        // The first round also starts the backends, and registers the thread and the sites.
        for call in [calls, calls].concat() {
            fail(libc::EBADF);
            call();
            assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(libc::EBADF));
        }
        assert_eq!(spy::zones().len(), 4);
    };
    alone(body).run().succeeded();
}

#[cfg(unix)]
#[test]
fn an_event_in_a_signal_handler_is_recorded_between_two_others_and_skipped_inside_one() {
    static INTERRUPTS_BACKEND: AtomicBool = AtomicBool::new(false);
    extern "C" fn handler(_: i32) {
        profile_log!("{:>300}", ONE);
    }
    fn raise() {
        // SAFETY: the signal has a handler.
        unsafe { libc::raise(libc::SIGUSR1) };
    }
    let body = || {
        set_profiler(&Spy(|| INTERRUPTS_BACKEND.load(Relaxed).then(raise).unwrap_or_default()))
            .unwrap();
        // SAFETY: the handler runs only where this test raises the signal.
        unsafe { libc::signal(libc::SIGUSR1, handler as extern "C" fn(i32) as usize) };
        let long = "x".repeat(300);
        profile_log!("{long}{}", Meanwhile(|| (raise(), Ok(())).1));
        saw(&format!("log {ONE:>300}; log {long}<>"));
        INTERRUPTS_BACKEND.store(true, Relaxed);
        profile_log!("{long}");
        saw(&format!("log {long}"));
    };
    alone(body).run().succeeded();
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
        set_profiler(Box::leak(Box::new(Spy(reenter)))).unwrap();
        profile_scope!("outer {}", ONE);
        profile_text!("text {}", ONE);
        flush();
        saw("begin outer 1; text text 1");
    };
    let run = alone(body).run().succeeded();
    assert_eq!((spy::at_exit(&run), &*run.stderr), ("end outer {}; # thread end; # Exit", ""));
}

#[test]
fn a_profiler_that_panics_is_dropped_and_the_program_goes_on() {
    static BROKEN: AtomicBool = AtomicBool::new(false);
    let body = || {
        set_profiler(&Spy(|| assert!(!BROKEN.swap(false, Relaxed), "a bug"))).unwrap();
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
    assert_eq!(
        spy::warnings(&run),
        ["the profiler facade::spy::Spy panicked, and gets no more events"]
    );
}
