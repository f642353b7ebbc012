//! The in-process profilers, and the clock reads that no recorder can avoid.

use std::hint::black_box;
use std::{env, fs};

use fastrace::collector::{Config, Reporter, SpanContext, SpanRecord};
use fastrace::local::LocalSpan;
use perfetto_recorder::{EVENTS_PER_SPAN, ThreadTraceData, TraceBuilder};

use crate::case::{Case, State};

struct Discard;

impl Reporter for Discard {
    fn report(&mut self, _: Vec<SpanRecord>) {}
}

#[cfg(target_arch = "x86_64")]
fn clock() -> u64 {
    // SAFETY: every x86-64 CPU has `rdtsc`, and it touches no memory.
    unsafe { std::arch::x86_64::_rdtsc() }
}

#[cfg(not(target_arch = "x86_64"))]
fn clock() -> std::time::Instant {
    std::time::Instant::now()
}

fn fastrace_zones(events: u64) {
    let root = fastrace::Span::root("sample", SpanContext::random());
    let _parent = root.set_local_parent();
    repeat!(|_| drop(LocalSpan::enter_with_local_parent("zone")))(events);
}

#[rustfmt::skip]
fn puffin_zones(events: u64) {
    puffin::profile_scope!("sample");
    repeat!(|_| { puffin::profile_scope!("zone"); })(events);
}

#[rustfmt::skip]
fn perfetto_zones(events: u64) {
    repeat!(|_| { perfetto_recorder::scope!("zone"); })(events);
}

fn perfetto_zones_to_file(events: u64) {
    perfetto_zones(events);
    let mut trace = TraceBuilder::new().expect("recording has started");
    trace.process_thread_data(&ThreadTraceData::take_current_thread());
    thread_local!(static FILE: fs::File = own_file());
    let bytes = trace.encode_to_vec();
    FILE.with(|mut file| std::io::Write::write_all(&mut file, &bytes)).expect("the disk has room");
}

fn own_file() -> fs::File {
    fs::File::create(format!("peer-{:?}.pftrace", std::thread::current().id()))
        .expect("the working folder is writable")
}

/// Drops the last sample, and makes room for the next so that it is not timed while it grows.
fn prepare_perfetto() {
    drop(ThreadTraceData::take_current_thread());
    perfetto_recorder::current_thread_reserve(10_000 * EVENTS_PER_SPAN);
}

pub fn cases(state: State) -> Vec<Case> {
    let zone = |who, run| Case::new("zone", who, run).also_on_two_threads();
    perfetto_recorder::start().expect("its feature `enable` is on");
    if state == State::Tracing {
        let exported = zone("perfetto-recorder", perfetto_zones_to_file);
        return vec![Case { prepare: prepare_perfetto, ..exported }];
    }

    assert!(env::var_os("HOTPATH_METRICS_SERVER_OFF").is_some(), "hotpath would open a port");
    // Dropping the guard would print hotpath's report.
    std::mem::forget(hotpath::HotpathGuardBuilder::new("events").build());
    fastrace::set_reporter(Discard, Config::default());
    puffin::set_scopes_on(true);
    let new_frame = || puffin::GlobalProfiler::lock().new_frame();
    vec![
        zone("two clock reads", repeat!(|_| black_box((clock(), clock())))),
        zone("hotpath", repeat!(|_| hotpath::measure_block!("zone", ()))),
        Case { prepare: fastrace::flush, ..zone("fastrace", fastrace_zones) },
        Case { prepare: new_frame, ..zone("puffin", puffin_zones) },
        Case { prepare: prepare_perfetto, ..zone("perfetto-recorder", perfetto_zones) },
    ]
}

pub fn install_layer() -> &'static str {
    panic!("these peers have no layer")
}
