//! Zones that a backend has counted in advance, and hears of only if they turn out to concern it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock};

use anyprof::backend::{Control, End, Note, Now, OpenZone, Outcome, Pass, Site, Span, Thread};
use anyprof::*;

use crate::spy::alone;

const SITES: usize = 4;
const DEPTHS: usize = 8;
/// The calls of each site, at each depth.
type Counts = [[i64; SITES]; DEPTHS];
/// The sites of the open zones. It is no `Vec`, since allocating inside a zone is an event.
type Path = [Option<usize>; DEPTHS];

fn path(sites: impl IntoIterator<Item = usize>) -> Path {
    let mut sites = sites.into_iter().fuse();
    std::array::from_fn(|_| sites.next())
}

static CLOCK: AtomicU64 = AtomicU64::new(0);
static CONTROL: OnceLock<Control> = OnceLock::new();
static COLLECTED: Mutex<(Counts, Path)> = Mutex::new(([[0; _]; _], [None; _]));
static LATEST_TEXT_ON: AtomicUsize = AtomicUsize::new(usize::MAX);
static ENDS: AtomicU64 = AtomicU64::new(0);
static STILL_CUT_SHORT: AtomicU64 = AtomicU64::new(0);

/// Gives a pass for five calls whenever it is asked.
struct Lenient;

impl Profiler for Lenient {
    type Site = usize;
    /// Its depth.
    type Thread = usize;
    type Buffer = Counts;
    /// Its depth and its site.
    type Zone = (usize, usize);

    const GIVES_PASSES: bool = true;

    fn start(&self, control: Control) -> bool {
        control.set_attached(true);
        CONTROL.set(control).is_ok()
    }

    fn register_site(&self, site: &'static Site) -> usize {
        site.name.parse().unwrap()
    }

    fn zone_begin(
        &self,
        thread: &mut Thread<Self>,
        &site: &usize,
        _: &Span,
        _: &Now,
    ) -> Self::Zone {
        thread.buffer[thread.state][site] += 1;
        self.zone_begin_late(thread, (thread.state, site))
    }

    fn zone_pass(&self, thread: &mut Thread<Self>, &site: &usize) -> Option<Pass<Self::Zone>> {
        thread.buffer[thread.state][site] += 5;
        Some(Pass::new(5, (thread.state, site), &CLOCK, CLOCK.load(Relaxed)))
    }

    fn zone_begin_late(&self, thread: &mut Thread<Self>, zone: Self::Zone) -> Self::Zone {
        assert_eq!(zone.0, thread.state);
        thread.state += 1;
        zone
    }

    fn pass_returned(&self, buffer: &mut Counts, (depth, site): Self::Zone, unused: u32) {
        buffer[depth][site] -= i64::from(unused);
    }

    fn zone_end(
        &self,
        thread: &mut Thread<Self>,
        &site: &usize,
        zone: Self::Zone,
        end: End,
        _: &Now,
    ) {
        thread.state -= 1;
        assert_eq!(zone, (thread.state, site));
        ENDS.fetch_add(1, Relaxed);
        STILL_CUT_SHORT.fetch_add((end.outcome == Outcome::CutShort).into(), Relaxed);
    }

    fn zone_outlived(
        &self,
        _: &mut Thread<Self>,
        &site: &usize,
        zone: Self::Zone,
        _: End,
        _: &Now,
    ) {
        assert_eq!(zone.1, site);
        STILL_CUT_SHORT.fetch_sub(1, Relaxed);
    }

    fn zone_note(&self, _: &mut Thread<Self>, &site: &usize, _: &mut Self::Zone, _: Note, _: &Now) {
        LATEST_TEXT_ON.store(site, Relaxed);
    }

    fn collect(&self, _: u32, counts: Counts, open: &[OpenZone<Self>]) {
        let (sums, open_sites) = &mut *COLLECTED.lock().unwrap();
        let sums = sums.as_flattened_mut().iter_mut();
        sums.zip(counts.as_flattened()).for_each(|(sum, count)| *sum += count);
        *open_sites = path(open.iter().map(|open| *open.site));
    }
}

fn open(site: usize) -> Zone {
    match site {
        0 => profile_zone!("0"),
        1 => profile_zone!("1"),
        2 => profile_zone!("2"),
        _ => profile_zone!("3"),
    }
}

/// All calls so far, and the sites of the open zones.
fn collected() -> (Counts, Path) {
    CONTROL.get().unwrap().collect();
    *COLLECTED.lock().unwrap()
}

fn check(body: fn()) {
    assert_eq!(alone(body).run().succeeded().stderr, "");
}

#[test]
fn a_zone_on_a_pass_reaches_the_backend_only_if_the_clock_moves_or_it_has_an_event() {
    check(|| {
        set_profiler(&Lenient).unwrap();
        let ends_in = |inside: fn()| {
            let before = ENDS.load(Relaxed);
            for _ in 0..12 {
                let _zone = open(1);
                inside();
            }
            ENDS.load(Relaxed) - before
        };
        // A site's very first zone registers it.
        open(1).end();
        assert_eq!(ends_in(|| {}), 0);
        assert_eq!(ends_in(|| _ = CLOCK.fetch_add(1, Relaxed)), 12);
        assert_eq!(ends_in(|| profile_text!("text")), 12);
        assert_eq!(ends_in(|| assert_eq!(collected().1, path([1]))), 0);
        assert_eq!(collected().0[0], [0, 49, 0, 0]);
    });
}

#[test]
fn random_programs_have_exact_counts_and_their_texts_on_the_right_zones() {
    fn run(seed: u64, expected: &mut Counts) {
        let mut dice = fastrand::Rng::with_seed(seed);
        // A muted zone has no site.
        let mut stack: Vec<(Option<usize>, Zone)> = Vec::with_capacity(2000);
        let mut outliving = Vec::with_capacity(2000);
        let is_orderly = seed.is_multiple_of(2);
        for _ in 0..2000 {
            let sites = path(stack.iter().filter_map(|(site, _)| *site));
            match dice.u32(..40) {
                0..16 if stack.len() < DEPTHS => {
                    let site = dice.usize(..SITES);
                    expected[sites.iter().flatten().count()][site] += 1;
                    stack.push((Some(site), open(site)));
                }
                16 => stack.push((None, profile_zone!(when: false, "0"))),
                17 | 18 => {
                    profile_text!("text");
                    let innermost = stack.last().and_then(|(site, _)| *site);
                    assert_eq!(
                        LATEST_TEXT_ON.swap(usize::MAX, Relaxed),
                        innermost.unwrap_or(usize::MAX)
                    );
                }
                19 => _ = CLOCK.fetch_add(1, Relaxed),
                20 => assert_eq!(collected(), (*expected, sites), "seed {seed}"),
                21 if !is_orderly && stack.len() >= 2 => {
                    outliving.extend(stack.pop());
                    stack.pop();
                }
                22 => drop(outliving.pop()),
                _ => drop(stack.pop()),
            }
        }
        while stack.pop().is_some() {}
    }
    check(|| {
        set_profiler(&Lenient).unwrap();
        let mut expected = Counts::default();
        for seed in 0..200 {
            std::thread::scope(|scope| scope.spawn(|| run(seed, &mut expected)).join().unwrap());
            assert_eq!(collected().0, expected, "seed {seed}");
            assert_eq!(STILL_CUT_SHORT.load(Relaxed), 0, "seed {seed}");
        }
    });
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn a_signal_handler_may_raise_events_after_any_instruction_that_ends_a_zone_on_a_pass() {
    use std::arch::asm;
    /// With this flag set, the processor raises `SIGTRAP` after each instruction.
    const TRAP_FLAG: i32 = 0x100;
    static STEPS_LEFT: AtomicU64 = AtomicU64::new(0);
    extern "C" fn handler(_: i32) {
        if STEPS_LEFT.fetch_sub(1, Relaxed) == 0 {
            (0..3).for_each(|_| open(2).end());
            let _zone = open(3);
            profile_text!("text");
        }
    }
    check(|| {
        set_profiler(&Lenient).unwrap();
        (0..SITES).for_each(|site| open(site).end());
        // SAFETY: the handler's events allocate nothing, once their sites are known.
        unsafe { libc::signal(libc::SIGTRAP, handler as extern "C" fn(i32) as usize) };
        let _outer = profile_zone!(color: Color::RED, "0");
        for step in 0..u64::MAX {
            open(1).end();
            let zone = open(1);
            STEPS_LEFT.store(step, Relaxed);
            // SAFETY: this only sets the flag, and the signal has a handler.
            unsafe { asm!("pushfq", "or qword ptr [rsp], {}", "popfq", const TRAP_FLAG) };
            zone.end();
            // SAFETY: this only clears the flag.
            unsafe { asm!("pushfq", "and qword ptr [rsp], {}", "popfq", const !TRAP_FLAG) };
            profile_text!("text");
            let (counts, open_sites) = collected();
            assert_eq!((LATEST_TEXT_ON.load(Relaxed), open_sites), (0, path([0])), "step {step}");
            assert_eq!(counts[1][1], 2 * (step as i64 + 1), "step {step}");
            if STEPS_LEFT.load(Relaxed) <= step {
                assert!(counts[2][3] > 0, "some handler ran inside the zone");
                break;
            }
        }
    });
}
