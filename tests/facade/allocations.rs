//! The facade's own allocations, and the allocator wrapper.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::sync::Mutex;

use anyprof::backend::{End, Event, Memory, Now, Site, Span, Thread};
use anyprof::*;

use crate::futures::finish;
use crate::spy::{ONE, alone};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: both calls go to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the ones that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: ProfiledAllocator<Counting> = ProfiledAllocator::new(Counting);

profile_events! {
    enum Stage {
        Solve => { "solve" },
    }
}

/// `text` may differ from call to call, where the names that are kept do not.
fn every_call(text: &str) {
    let name = "name";
    profile_scope!();
    profile_scope!(color: Color::RED, category: (1, name), "{text}");
    profile_scope!(name);
    profile_scope!(Stage::Solve);
    profile_text!("{text}");
    profile_value!(1);
    profile_value!("flop", 1);
    profile_scope!(parent: current_zone(), "child");
    profile_scope!(when: false, "muted");
    profile_range!("{text}").end();
    profile_log!("{text}");
    profile_log!(text);
    #[cfg(feature = "ufmt")]
    profile_ulog!("{}", text);
    profile_plot!("plot {name}", 1.5);
    profile_frame!();
    profile_frame_range!(name).end();
    finish(profile_future!(async {}, "task"));
    finish(profile_future!(async {}, range: true, color: Color::RED, "{text}"));
    #[cfg(feature = "tracing")]
    tracing::info_span!("span").in_scope(|| tracing::info!(text));
}

#[test]
fn after_a_sites_first_hit_nothing_is_allocated_idle_or_recording() {
    let body = || {
        let long = "x".repeat(limits::TEXT_BYTES - 10);
        let allocations_in = |text: &str| {
            let before = ALLOCATIONS.get();
            every_call(text);
            ALLOCATIONS.get() - before
        };
        #[cfg(feature = "tracing")]
        bridge::install().unwrap();
        every_call("first");
        assert_eq!(allocations_in(&long), 0);
        set_profiler(&Ledger::SILENT).unwrap();
        assert_ne!(allocations_in(&long), 0);
        assert_eq!((allocations_in("short"), allocations_in(&long.replace('x', "y"))), (0, 0));
    };
    alone(body).run().succeeded();
}

/// Unless it is silent, it allocates in each call, as a simple profiler does.
struct Ledger {
    is_silent: bool,
}

impl Ledger {
    const SILENT: Self = Self { is_silent: true };
}

static LEDGER: Ledger = Ledger { is_silent: false };
static BLOCKS: Mutex<Vec<Memory>> = Mutex::new(Vec::new());

thread_local!(static WATCHED: Cell<bool> = const { Cell::new(false) });

impl Profiler for Ledger {
    type Site = ();
    type Thread = ();
    type Buffer = ();
    type Zone = ();

    fn register_site(&self, _: &'static Site) {}

    fn zone_begin(&self, _: &mut Thread<Self>, (): &(), _: &Span, _: &Now) {}

    fn zone_end(&self, _: &mut Thread<Self>, (): &(), (): (), _: End, _: &Now) {}

    fn memory(&self, _: Option<&mut Thread<Self>>, memory: Memory) {
        if WATCHED.get() {
            BLOCKS.lock().unwrap().push(*black_box(Box::new(memory)));
        }
    }

    fn event(&self, _: &mut Thread<Self>, (): &(), event: Event, _: &Now) {
        if !self.is_silent {
            black_box(format!("{event:?}"));
        }
    }
}

fn reported(body: impl FnOnce()) -> Vec<Memory> {
    WATCHED.set(true);
    body();
    WATCHED.set(false);
    std::mem::take(&mut BLOCKS.lock().unwrap())
}

#[test]
fn the_wrapper_reports_each_block_once() {
    let body = || {
        set_profiler(&LEDGER).unwrap();
        assert!(is_recording());
        let (mut first, mut second) = (0, 0);
        let seen = reported(|| {
            let mut block = black_box(vec![0u8; 100]);
            first = block.as_ptr().addr();
            profile_scope!("grow");
            block.reserve_exact(900);
            second = block.as_ptr().addr();
        });
        let life = |address, bytes| [Memory::Alloc { address, bytes }, Memory::Free { address }];
        assert_eq!(seen, [life(first, 100), life(second, 1000)].concat());
        set_enabled(false);
        assert_eq!(reported(|| drop(black_box(Box::new(1)))), []);
    };
    alone(body).run().succeeded();
}

#[test]
fn the_wrapper_never_reports_the_profilers_own_memory() {
    let body = || {
        set_profiler(&LEDGER).unwrap();
        let long = "\0".repeat(100_000);
        let mut seen = reported(|| {
            every_call(&long);
            profile_thread!("name {}", ONE);
            set_filter("-muted");
            flush();
        });
        // A profiler must expect to see blocks freed that it did not see allocated.
        seen.retain(|memory| matches!(memory, Memory::Alloc { .. }));
        assert_eq!(seen, []);
    };
    alone(body).run().succeeded();
}
