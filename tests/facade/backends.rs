//! What the interface gives a backend of one's own: state, attaching, buffers, and company.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread;

use anyprof::backend::{Control, End, Now, OpenZone, Site, Span, Thread};
use anyprof::*;

use crate::spy::{self, SPY, Spy, alone, saw, unevaluated};

/// Counts the zones that end, in each thread's buffer.
#[derive(Default)]
struct Counter {
    control: OnceLock<Control>,
    starts_detached: bool,
    registrations: AtomicU64,
    collected: AtomicU64,
    last_begin: AtomicU64,
}

impl Counter {
    fn install(self) -> &'static Self {
        let counter = &*Box::leak(Box::new(self));
        set_profiler(counter).unwrap();
        counter
    }

    fn total(&self) -> u64 {
        self.control.get().unwrap().collect();
        self.collected.load(Relaxed)
    }
}

impl Profiler for Counter {
    type Site = u32;
    /// The number of the latest zone.
    type Thread = u64;
    type Buffer = u64;
    type Zone = (u32, u64);

    fn start(&self, control: Control) -> bool {
        control.set_attached(!self.starts_detached);
        self.control.set(control).is_ok()
    }

    fn register_site(&self, site: &'static Site) -> u32 {
        self.registrations.fetch_add(1, Relaxed);
        site.id
    }

    fn zone_begin(
        &self,
        thread: &mut Thread<Self>,
        &site: &u32,
        _: &Span,
        now: &Now,
    ) -> (u32, u64) {
        self.last_begin.store(now.ticks(), Relaxed);
        thread.state += 1;
        (site, thread.state)
    }

    fn zone_end(
        &self,
        thread: &mut Thread<Self>,
        &site: &u32,
        zone: (u32, u64),
        end: End,
        _: &Now,
    ) {
        assert!(zone.0 == site && site == end.site.id && zone.1 <= thread.state);
        thread.buffer += 1;
    }

    fn collect(&self, _: u32, zones: u64, open: &[OpenZone<Self>]) {
        assert!(open.is_sorted_by_key(|open| open.zone.1));
        self.collected.fetch_add(zones, Relaxed);
    }
}

fn nested_zones() {
    profile_scope!("outer");
    profile_scope!("inner");
}

#[test]
fn several_backends_run_at_once_each_with_its_own_state_and_one_clock_reading() {
    let body = || {
        let counters = [(); limits::CUSTOM_BACKENDS].map(|()| Counter::default().install());
        assert_eq!(set_profiler(&SPY), Err(Error::TooManyProfilers));
        assert_eq!(set_profiler(counters[0]), Err(Error::ProfilerAlreadySet));
        (0..3).for_each(|_| nested_zones());
        for counter in counters {
            assert_eq!((counter.total(), counter.registrations.load(Relaxed)), (6, 2));
            assert_eq!(counter.last_begin.load(Relaxed), counters[0].last_begin.load(Relaxed));
        }
    };
    assert_eq!(alone(body).run().succeeded().stderr, "");
}

#[test]
fn a_backend_gets_events_only_while_attached_and_the_ends_of_just_those_zones() {
    let body = || {
        let counter = Counter { starts_detached: true, ..Counter::default() }.install();
        let unseen = profile_zone!("{}", unevaluated::<u8>());
        assert!(!is_recording());
        let control = counter.control.get().unwrap();
        control.set_attached(true);
        let seen = profile_zone!("seen");
        control.set_attached(false);
        profile_zone!("{}", unevaluated::<u8>()).end();
        drop((seen, unseen));
        assert_eq!(counter.total(), 1);

        // A later backend gets the sites that are known already, and the first stays detached.
        control.set_attached(true);
        nested_zones();
        control.set_attached(false);
        set_profiler(&SPY).unwrap();
        nested_zones();
        saw("begin outer; begin inner; end inner; end outer");
        assert_eq!(counter.total(), 3);
    };
    assert_eq!(alone(body).run().succeeded().stderr, "");
}

#[test]
fn a_backend_that_panics_leaves_the_others_running() {
    let body = || {
        set_profiler(&Spy(|| std::panic::resume_unwind(Box::new(())))).unwrap();
        let counter = Counter::default().install();
        nested_zones();
        assert_eq!(counter.total(), 2);
    };
    assert_eq!(spy::warnings(&alone(body).run().succeeded()).len(), 1);
}

#[test]
fn buffers_taken_from_busy_and_ending_threads_add_up_to_every_zone() {
    let body = || {
        let counter = Counter::default().install();
        assert!(is_recording());
        let work = || {
            for _ in 0..20 {
                thread::spawn(|| (0..500).for_each(|_| nested_zones())).join().unwrap();
            }
        };
        let workers = [work; 3].map(thread::spawn);
        while !workers.iter().all(|worker| worker.is_finished()) {
            counter.total();
        }
        assert_eq!(counter.total(), 3 * 20 * 500 * 2);
    };
    assert_eq!(alone(body).run().succeeded().stderr, "");
}

/// Stands for stdout, which a backend that prints and the program both lock.
static CONSOLE: Mutex<()> = Mutex::new(());
static IS_STUCK: AtomicBool = AtomicBool::new(false);

fn print_unless_holder() {
    if thread::current().name() != Some("holder") {
        IS_STUCK.store(true, Relaxed);
        drop(CONSOLE.lock());
    }
}

#[test]
fn a_thread_that_holds_the_console_goes_on_while_a_flush_waits_for_it_in_a_backend() {
    let body = || {
        set_profiler(&Spy(print_unless_holder)).unwrap();
        let (holds, has_it) = mpsc::channel();
        let holder = thread::Builder::new().name("holder".into()).spawn(move || {
            nested_zones();
            let _console = CONSOLE.lock();
            holds.send(()).unwrap();
            while !IS_STUCK.load(Relaxed) {
                thread::yield_now();
            }
            nested_zones();
        });
        has_it.recv().unwrap();
        flush();
        holder.unwrap().join().unwrap();
        assert_eq!(spy::zones().len(), 4);
    };
    assert_eq!(alone(body).run().succeeded().stderr, "");
}

#[test]
fn a_thread_that_stays_inside_a_backend_does_not_keep_a_flush_from_the_others() {
    static SLOW_THREAD_MAY_GO_ON: AtomicBool = AtomicBool::new(false);
    let body = || {
        let counter = Counter::default().install();
        set_profiler(&Spy(|| {
            while thread::current().name() == Some("slow") && !SLOW_THREAD_MAY_GO_ON.load(Relaxed) {
                IS_STUCK.store(true, Relaxed);
                thread::yield_now();
            }
        }))
        .unwrap();
        let slow = thread::Builder::new().name("slow".into()).spawn(nested_zones).unwrap();
        while !IS_STUCK.load(Relaxed) {
            thread::yield_now();
        }
        // This thread is listed after the slow one. It is visited and let go while that one stays.
        nested_zones();
        let visitor = thread::spawn(|| counter.total());
        let mut zones = 2;
        for _ in 0..5 {
            thread::sleep(std::time::Duration::from_millis(10));
            nested_zones();
            zones += 2;
        }
        assert!(!visitor.is_finished(), "these zones waited for the whole visit");
        SLOW_THREAD_MAY_GO_ON.store(true, Relaxed);
        slow.join().unwrap();
        visitor.join().unwrap();
        assert_eq!(counter.total(), zones + 2);
    };
    assert_eq!(alone(body).run().succeeded().stderr, "");
}

/// A scope returns before its threads have run their destructors, so this is the usual way to end.
#[test]
fn a_thread_that_ends_just_as_exit_begins_loses_nothing() {
    static WORKER: Mutex<Option<(mpsc::Sender<()>, thread::JoinHandle<()>)>> = Mutex::new(None);
    static ZONES: AtomicU64 = AtomicU64::new(0);
    struct EndsTheWorker;
    impl Profiler for EndsTheWorker {
        type Site = ();
        type Thread = ();
        type Buffer = u64;
        type Zone = ();

        const OUTLIVES_TEARDOWN: bool = true;

        fn register_site(&self, _: &'static Site) {}

        fn zone_begin(&self, thread: &mut Thread<Self>, _: &'static (), _: &Span<'_>, _: &Now) {
            thread.buffer += 1;
        }

        fn zone_end(&self, _: &mut Thread<Self>, _: &'static (), (): (), _: End, _: &Now) {}

        // The first call is for the exiting thread: recording has stopped, and no other has been visited.
        fn collect(&self, _: u32, zones: u64, _: &[OpenZone<Self>]) {
            ZONES.fetch_add(zones, Relaxed);
            let worker = WORKER.lock().unwrap().take();
            if let Some((may_end, worker)) = worker {
                drop(may_end);
                worker.join().unwrap();
            }
        }

        fn flush(&self, _: backend::Flush) {
            println!("{} zones", ZONES.load(Relaxed));
        }
    }
    let body = || {
        set_profiler(&EndsTheWorker).unwrap();
        profile_zone!("main").end();
        let ((has_worked, worked), (may_end, waits)) = (mpsc::channel(), mpsc::channel());
        let worker = thread::spawn(move || {
            profile_zone!("work").end();
            has_worked.send(()).unwrap();
            let _ = waits.recv();
        });
        worked.recv().unwrap();
        *WORKER.lock().unwrap() = Some((may_end, worker));
        std::process::exit(0);
    };
    let run = alone(body).run().succeeded();
    assert!(run.stdout.contains("2 zones"), "{run:?}");
}
