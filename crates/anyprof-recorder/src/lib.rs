//! The built-in recorder. Programs get it through anyprof's feature `recorder`.
//!
//! Each thread adds to a call tree of its own, and the trees are merged when a thread ends or a
//! report is taken. If a trace is asked for, each event also goes to its writer.
#![forbid(unsafe_code)]

mod durations;
mod gpu;
mod logs;
mod output;
mod plots;
mod totals;
mod trace;
mod tree;

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::{
    Event, Flush, GpuEvent, Kind, Level, Memory, Profiler, RangeId, Site, Span, Thread, ThreadFlush,
};
use anyprof_host::{Facade, PerName, Rank, Settings, clock, os, rare, spawn};
pub use anyprof_report::Report;
use anyprof_report::table::Look;

use crate::output::ReportFile;
pub use crate::output::is_writing;
use crate::plots::Plots;
pub use crate::totals::Totals;
use crate::trace::Record;
use crate::tree::Tree;

static RUN: OnceLock<Run> = OnceLock::new();

struct Run {
    rank: Option<Rank>,
    report_file: Option<ReportFile>,
}

/// Opens the outputs and attaches the backend, which always runs.
pub fn start(settings: &Settings, facade: Facade) -> bool {
    let rank = settings.rank;
    let report_file =
        settings.report.as_deref().and_then(|pattern| ReportFile::claim(pattern, rank));
    RUN.get_or_init(|| Run { rank, report_file });
    if let Some(pattern) = &settings.trace {
        trace::start(pattern, rank, facade);
    }
    (facade.set_attached)(true);
    true
}

/// The backend.
#[derive(Debug)]
pub struct Recorder;

/// What the backend keeps for each thread.
#[derive(Default)]
pub struct RecorderThread {
    zones: Tree,
    trace: Option<Box<trace::Buffer>>,
    ranges: Tree,
    frames: Tree,
    plots: Plots,
    /// Whether it has been told of its thread.
    is_in_use: bool,
}

impl RecorderThread {
    #[inline(always)]
    fn trace(
        &mut self,
        ticks: impl FnOnce() -> u64,
        record: impl FnOnce(&mut trace::Buffer) -> Record,
    ) {
        if let Some(buffer) = &mut self.trace {
            // The writer sets the pace of a trace, so the report gets the straight path.
            rare();
            let record = record(buffer);
            buffer.push(ticks(), record);
        }
    }

    fn frame(&mut self, site: &'static Site) {
        static SERIES: PerName<(&Site, AtomicU64)> = PerName::new();
        let (first_site, last) = SERIES.get_or_init(site, |_| (site, AtomicU64::new(0)));
        let now = clock::ticks();
        match last.swap(now, Relaxed) {
            0 => {}
            before => self.frames.add(first_site, before, now),
        }
        self.trace(|| now, |_| Record::Frame(site));
    }
}

impl Profiler<RecorderThread> for Recorder {
    #[inline(always)]
    fn zone_begin(&self, Thread { state, .. }: &mut Thread<RecorderThread>, span: &Span<'_>) {
        let now = state.zones.enter(span.site, clock::ticks);
        state.trace(|| now, |buffer| buffer.begin(span));
    }

    #[inline(always)]
    fn zone_end(&self, Thread { state, .. }: &mut Thread<RecorderThread>, _: &'static Site) {
        let now = clock::ticks();
        state.zones.exit(now);
        state.trace(|| now, |_| Record::End);
    }

    fn range_begin(
        &self,
        thread: &mut Thread<RecorderThread>,
        id: RangeId,
        span: &Span<'_>,
    ) -> u64 {
        let now = clock::ticks();
        thread.state.trace(|| now, |buffer| Record::RangeBegin(id, buffer.keep(span.name())));
        now
    }

    fn range_end(
        &self,
        thread: &mut Thread<RecorderThread>,
        id: RangeId,
        site: &'static Site,
        begin: u64,
    ) {
        let (state, now) = (&mut thread.state, clock::ticks());
        let rows =
            if site.kind == Kind::FrameRange { &mut state.frames } else { &mut state.ranges };
        rows.add(site, begin, now);
        state.trace(|| now, |_| Record::RangeEnd(id));
    }

    #[inline(always)]
    fn event(&self, Thread { state, os_id, .. }: &mut Thread<RecorderThread>, event: Event<'_>) {
        match event {
            Event::Text(text) => {
                state.trace(clock::ticks, |buffer| Record::Text(buffer.keep(text)))
            }
            Event::Value(value) => state.trace(clock::ticks, |_| Record::Value(value)),
            Event::Log { site, level, text, .. } => {
                if level >= Level::Warn {
                    logs::add(site, level, text);
                }
                state.trace(clock::ticks, |buffer| Record::Log(level, buffer.keep(text)));
            }
            Event::Plot { site, value, .. } => {
                let now = clock::ticks();
                state.plots.add(site, value.to_f64(), now);
                if value.is_finite() {
                    state.trace(|| now, |_| Record::Plot(site, value.to_f64()));
                }
            }
            Event::Frame(site) => state.frame(site),
            Event::ThreadName(name) => {
                if !std::mem::replace(&mut state.is_in_use, true) {
                    state.trace = trace::Buffer::new(false);
                }
                let name = name.unwrap_or("");
                state.trace(clock::ticks, |buffer| Record::Thread(*os_id, buffer.keep(name)));
            }
            _ => {}
        }
    }

    #[inline]
    fn memory(&self, thread: Option<&mut Thread<RecorderThread>>, memory: Memory) {
        if let (Some(thread), Memory::Alloc { bytes, .. }) = (thread, memory) {
            thread.state.zones.allocate(bytes);
        }
    }

    fn gpu(&self, event: &GpuEvent<'_>) {
        gpu::add(event);
    }

    fn flush_thread(&self, Thread { state, .. }: &mut Thread<RecorderThread>, cause: ThreadFlush) {
        let is_last = matches!(cause, ThreadFlush::ThreadExit | ThreadFlush::ProcessExit);
        if is_last {
            totals::retire(state);
        }
        if let Some(buffer) = &mut state.trace {
            buffer.send(is_last);
        }
    }

    fn flush(&self, cause: Flush) {
        trace::flush();
        if cause == Flush::Exit {
            without_signals(deliver_report);
        }
    }
}

fn deliver_report() {
    let report = Totals::of_finished_threads().into_report();
    if let Some(file) = RUN.get().and_then(|run| run.report_file.as_ref()) {
        file.save(&report);
    }
    if !report.is_empty() {
        // One write, so that the reports of several ranks do not interleave.
        os::write_stderr(format!("\n{}", report.render(Look::of_stderr(), true)).as_bytes());
    }
}

/// Runs `work` on a thread that takes no signals. On the program's own, a closed pipe or a limit on
/// file size would kill the process, and so change its exit status.
fn without_signals(work: fn()) {
    let (running, ended) = std::sync::mpsc::channel::<()>();
    let on_thread = move || {
        work();
        drop(running);
    };
    if cfg!(unix) && spawn("anyprof-report", on_thread) {
        let _ = ended.recv();
    } else {
        work();
    }
}
