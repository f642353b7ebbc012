//! The NVTX backend. Programs get it through anyprof's feature `nvtx`.
//!
//! A zone is either live, one call to the tool at each end, or batched: timed here and handed over
//! with many others. `batch` decides which.

mod abi;
mod batch;
mod extension;
mod live;
mod names;

use std::sync::OnceLock;

use anyprof_core::{
    Color, Event, Level, Profiler, RangeId, Site, Span, Thread, ThreadFlush, Value,
};
use anyprof_host::{Facade, Settings};

use crate::batch::Batcher;
use crate::extension::Extensions;
use crate::live::{Attributes, Message};

/// The variable through which a tool loads itself into the process.
const INJECTION: &str = if cfg!(target_pointer_width = "64") {
    "NVTX_INJECTION64_PATH"
} else {
    "NVTX_INJECTION32_PATH"
};

static EXTENSIONS: OnceLock<Extensions> = OnceLock::new();

/// Attaches the backend if the process runs under an NVTX tool, and tells whether it does.
pub fn start(settings: &Settings, facade: Facade) -> bool {
    let Some(library) = std::env::var_os(INJECTION).filter(|path| !path.is_empty()) else {
        return false;
    };
    live::initialize();
    let extensions = EXTENSIONS.get_or_init(|| Extensions::load(&library));
    if settings.nvtx_batch {
        batch::enable(extensions);
    }
    (facade.set_attached)(true);
    true
}

/// Names a CUDA stream, if a tool is attached.
pub fn name_stream(stream: usize, name: &str) {
    if EXTENSIONS.get().is_some() {
        live::name_stream(stream, name);
    }
}

/// Names a CUDA device, if a tool is attached.
pub fn name_device(ordinal: u32, name: &str) {
    if EXTENSIONS.get().is_some() {
        live::name_device(ordinal, name);
    }
}

/// The backend.
#[derive(Debug)]
pub struct Nvtx;

/// What the backend keeps for each thread.
#[derive(Default)]
pub struct NvtxThread {
    zones: Batcher,
    /// Holds text while it gets its final NUL.
    scratch: Vec<u8>,
}

impl NvtxThread {
    fn mark(
        &mut self,
        label: &names::Label,
        text: &str,
        color: Option<Color>,
        value: Option<Value>,
    ) {
        let message = Message::copy(text, &mut self.scratch);
        label.domain.handle.mark(&Attributes::new(message, color, label.category, value));
    }

    fn note(&mut self, text: &str, value: Option<Value>) {
        if let Some(label) = self.zones.innermost() {
            self.mark(label, text, None, value);
        }
    }

    #[inline]
    fn plot(&mut self, site: &'static Site, value: Value, color: Option<Color>) {
        // One such sample would ruin the plot's scale. The facade has logged the first.
        if !value.is_finite() {
            return;
        }
        match names::counter(site, value) {
            Some(counter) => self.zones.sample(counter, value),
            None => mark_by_name(site, color, Some(value)),
        }
    }
}

fn mark_by_name(site: &'static Site, color: Option<Color>, value: Option<Value>) {
    let label = names::label(site);
    let message = Message::Registered(label.name);
    label.domain.handle.mark(&Attributes::new(message, color, label.category, value));
}

impl Profiler<NvtxThread> for Nvtx {
    #[inline(always)]
    fn zone_begin(&self, Thread { state, .. }: &mut Thread<NvtxThread>, span: &Span<'_>) {
        state.zones.begin(span, &mut state.scratch);
    }

    #[inline(always)]
    fn zone_end(&self, thread: &mut Thread<NvtxThread>, _: &'static Site) {
        thread.state.zones.end();
    }

    fn range_begin(&self, thread: &mut Thread<NvtxThread>, _: RangeId, span: &Span<'_>) -> u64 {
        let label = names::label(span.site);
        label.domain.handle.start(&label.attributes(span, &mut thread.state.scratch))
    }

    fn range_end(&self, _: &mut Thread<NvtxThread>, _: RangeId, site: &'static Site, token: u64) {
        names::label(site).domain.handle.end(token);
    }

    #[inline(always)]
    fn event(&self, Thread { state, os_id, .. }: &mut Thread<NvtxThread>, event: Event<'_>) {
        match event {
            Event::Text(text) => state.note(text, None),
            Event::Value(value) => state.note("value", Some(value)),
            Event::Log { site, level, color, text } => {
                let color = color.or(match level {
                    Level::Warn => Some(Color::ORANGE),
                    Level::Error => Some(Color::RED),
                    _ => None,
                });
                state.mark(names::label(site), text, color, None);
            }
            Event::Plot { site, value, color } => state.plot(site, value, color),
            Event::Frame(site) => mark_by_name(site, site.color, None),
            Event::ThreadName(name) => {
                state.zones.adopt_policy();
                if let Some(name) = name {
                    live::name_thread(*os_id, name);
                }
            }
            _ => {}
        }
    }

    fn flush_thread(&self, thread: &mut Thread<NvtxThread>, cause: ThreadFlush) {
        match cause {
            ThreadFlush::Own | ThreadFlush::ThreadExit => thread.state.zones.submit(),
            // The tool gives a batch to whichever thread submits it, so it waits for its owner.
            ThreadFlush::Visit => {}
            ThreadFlush::ProcessExit => thread.state.zones.submit_for_absent_owner(),
        }
    }
}
