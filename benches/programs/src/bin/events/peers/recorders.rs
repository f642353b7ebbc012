//! The in-process profilers.

use std::fs::File;
use std::io::Write;
use std::{env, mem, sync, thread};

use fastrace::collector::{Config, Reporter, SpanContext, SpanRecord};
use fastrace::local::LocalSpan;
use hotpath::wrap::std::sync::{Mutex, RwLock};
use perfetto_recorder::{EVENTS_PER_SPAN, ThreadTraceData, TraceBuilder};
use protocol::State;

use crate::case::Case;

thread_local! {
    /// Where this thread exports perfetto-recorder's trace.
    static FILE: File = File::options()
        .create(true)
        .append(true)
        .open(format!("peer-{:?}.pftrace", thread::current().id()))
        .expect("the working folder is writable");
}

struct Discard;

impl Reporter for Discard {
    fn report(&mut self, _: Vec<SpanRecord>) {}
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
    let bytes = trace.encode_to_vec();
    FILE.with(|mut file| file.write_all(&bytes)).expect("the disk has room");
}

/// Drops the last sample, and makes room for the next so that it is not timed while it grows.
fn prepare_perfetto<const ZONES: usize>() {
    drop(ThreadTraceData::take_current_thread());
    perfetto_recorder::current_thread_reserve(ZONES * EVENTS_PER_SPAN);
    FILE.with(|file| file.set_len(0)).expect("the file is writable");
}

pub fn cases(state: State) -> Vec<Case> {
    let zone = |who, run| Case::new("zone", who, run);
    perfetto_recorder::start().expect("its feature `enable` is on");
    match state {
        State::Flight => return Vec::new(),
        State::Trace => {
            let exported = zone("perfetto-recorder", perfetto_zones_to_file);
            return vec![Case { prepare: prepare_perfetto::<101_000>, ..exported }];
        }
        _ => {}
    }

    assert!(env::var_os("HOTPATH_METRICS_SERVER_OFF").is_some(), "hotpath would open a port");
    // Dropping the guard would print hotpath's report.
    mem::forget(hotpath::HotpathGuardBuilder::new("events").build());
    fastrace::set_reporter(Discard, Config::default());
    puffin::set_scopes_on(true);
    let new_frame = || puffin::GlobalProfiler::lock().new_frame();
    let lock = |event, run| Case::new(event, "hotpath", run).sorted();
    vec![
        zone("hotpath", repeat!(|_| hotpath::measure_block!("zone", ()))),
        Case { prepare: fastrace::flush, ..zone("fastrace", fastrace_zones) },
        Case { prepare: new_frame, ..zone("puffin", puffin_zones) },
        Case { prepare: prepare_perfetto::<11_000>, ..zone("perfetto-recorder", perfetto_zones) },
        lock("Mutex", uncontended!(Mutex<()> = hotpath::mutex!(sync::Mutex::new(())), lock)),
        lock(
            "RwLock read",
            uncontended!(RwLock<()> = hotpath::rw_lock!(sync::RwLock::new(())), read),
        ),
        lock(
            "RwLock write",
            uncontended!(RwLock<()> = hotpath::rw_lock!(sync::RwLock::new(())), write),
        ),
    ]
}

pub fn install_layer() -> &'static str {
    panic!("these peers have no layer")
}
