//! The threads that run the samples. They last for the whole run, and sleep between samples.

use std::hint::spin_loop;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use crate::case::{Case, Load};

/// A few milliseconds. A thread that waits longer is probably keeping another from its core.
const SPINS: u32 = 100_000;

/// One sample's work, which is the same for each of its threads.
pub struct Job {
    pub case: Case,
    pub threads: usize,
    /// Events that each thread raises just before the timed ones, since it has been asleep.
    pub warm_up: u64,
    pub events: u64,
    /// Whether the last thread to finish also flushes, within its time.
    pub flushes: bool,
}

struct Shift {
    job: Job,
    ready: AtomicUsize,
    finished: AtomicUsize,
}

/// When one thread's timed loop began and ended.
pub struct Stint {
    pub start: Instant,
    pub end: Instant,
}

pub struct Crew {
    workers: Vec<Worker>,
}

struct Worker {
    shifts: Sender<Arc<Shift>>,
    stints: Receiver<Option<Stint>>,
    thread: JoinHandle<()>,
}

impl Crew {
    pub fn new(size: usize) -> Self {
        let worker = |index| {
            let (shifts, inbox) = channel::<Arc<Shift>>();
            let (outbox, stints) = channel();
            let thread = thread::spawn(move || {
                for shift in inbox {
                    outbox.send(shift.work(index)).expect("the crew waits for the result");
                }
            });
            Worker { shifts, stints, thread }
        };
        Self { workers: (0..size).map(worker).collect() }
    }

    /// The stints of the threads that were timed.
    pub fn run(&self, job: Job) -> Vec<Stint> {
        let workers = &self.workers[..job.threads];
        let shift = Arc::new(Shift { job, ready: 0.into(), finished: 0.into() });
        for worker in workers {
            worker.shifts.send(shift.clone()).expect("no worker has panicked");
        }
        let stint = |worker: &Worker| worker.stints.recv().expect("no worker has panicked");
        workers.iter().filter_map(stint).collect()
    }

    /// Ends the threads, so that the tools get their last events.
    pub fn dismiss(self) {
        for Worker { shifts, thread, .. } in self.workers {
            drop(shifts);
            thread.join().expect("no worker has panicked");
        }
    }
}

impl Shift {
    fn work(&self, index: usize) -> Option<Stint> {
        let Job { case, threads, warm_up, events, flushes } = &self.job;
        // Under nsys only zones inside another are batched, and the batch goes out as that ends.
        let raise = |events| {
            anyprof::profile_scope!(when: case.is_nested, "sample");
            (case.run)(events);
        };
        (case.prepare)();
        if *warm_up > 0 {
            raise(*warm_up);
        }
        self.wait_for_the_others();
        if case.load == Load::Request && index > 0 {
            return None;
        }
        let start = Instant::now();
        raise(*events);
        if *flushes && self.finished.fetch_add(1, SeqCst) + 1 == *threads {
            anyprof::flush();
        }
        Some(Stint { start, end: Instant::now() })
    }

    /// Spins, since threads that a barrier wakes would start further apart than a sample lasts.
    fn wait_for_the_others(&self) {
        self.ready.fetch_add(1, SeqCst);
        let mut spins = 0..SPINS;
        while self.ready.load(SeqCst) < self.job.threads {
            if spins.next().is_some() { spin_loop() } else { thread::yield_now() }
        }
    }
}
