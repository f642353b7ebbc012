//! `long_run WHO THREADS ZONES [FILE]` records that many zones on each thread with one profiler.
//!
//! Unlike a single event's time, the whole process's includes the work that a profiler puts off.
//! With `FILE`, perfetto-recorder also exports its trace.

use std::error::Error;
use std::thread;

use fastrace::collector::{Config, Reporter, SpanContext, SpanRecord};
use perfetto_recorder::{ThreadTraceData, TraceBuilder};

/// The zones in one of fastrace's root spans, which hold 10,240 at most, or of puffin's frames.
const BURST: u64 = 8000;

struct Discard;

impl Reporter for Discard {
    fn report(&mut self, _: Vec<SpanRecord>) {}
}

fn anyprof_burst() {
    anyprof::profile_scope!("burst");
    for _ in 0..BURST {
        anyprof::profile_scope!("zone");
    }
}

fn fastrace_burst() {
    let root = fastrace::Span::root("burst", SpanContext::random());
    let _parent = root.set_local_parent();
    for _ in 0..BURST {
        let _zone = fastrace::local::LocalSpan::enter_with_local_parent("zone");
    }
}

fn hotpath_burst() {
    (0..BURST).for_each(|_| hotpath::measure_block!("zone", ()));
}

fn perfetto_burst() {
    for _ in 0..BURST {
        perfetto_recorder::scope!("zone");
    }
}

fn puffin_burst() {
    {
        puffin::profile_scope!("burst");
        for _ in 0..BURST {
            puffin::profile_scope!("zone");
        }
    }
    puffin::GlobalProfiler::lock().new_frame();
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, who, threads, zones, file @ ..] = &arguments[..] else {
        return Err("usage: WHO THREADS ZONES [FILE]".into());
    };
    let (threads, bursts) = (threads.parse::<u32>()?, zones.parse::<u64>()? / BURST);
    let run = |burst: fn()| {
        let repeat = || (0..bursts).for_each(|_| burst());
        thread::scope(|scope| {
            (1..threads).for_each(|_| drop(scope.spawn(repeat)));
            repeat();
        });
    };
    match who.as_str() {
        "anyprof" => run(anyprof_burst),
        "fastrace" => {
            fastrace::set_reporter(Discard, Config::default());
            run(fastrace_burst);
            fastrace::flush();
        }
        "hotpath" => {
            std::env::var("HOTPATH_METRICS_SERVER_OFF").map_err(|_| "hotpath would open a port")?;
            let _report = hotpath::HotpathGuardBuilder::new("long run").build();
            run(hotpath_burst);
        }
        "perfetto-recorder" => {
            perfetto_recorder::start()?;
            run(perfetto_burst);
            if let [file] = file {
                let zones = ThreadTraceData::take_current_thread();
                TraceBuilder::new()?.process_thread_data(&zones).write_to_file(file)?;
            }
        }
        "puffin" => {
            puffin::set_scopes_on(true);
            run(puffin_burst);
        }
        _ => return Err(format!("no profiler is named {who}").into()),
    }
    print!("{}", std::fs::read_to_string("/proc/self/status")?);
    Ok(())
}
