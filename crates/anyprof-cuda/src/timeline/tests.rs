use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use anyprof_core::Kind;

use super::*;

const START: u64 = 1_000_000_000_000;
/// How long the CPU takes to see that an event is complete.
const LATENCY: u64 = 2_000;
static NAMES: Names = Names::new();
static SITE: Site = Site::new(Kind::GpuZone, "", "", "", 0);

/// A GPU whose streams run scripted work. Streams from 100 up are on a second device.
#[derive(Default)]
struct Script {
    clock: Cell<u64>,
    busy_until: RefCell<HashMap<usize, u64>>,
    /// By event: its device, and the CPU time at which it completes.
    events: RefCell<Vec<(u32, u64)>>,
    /// How much faster the GPU's clock runs.
    drift: f64,
    is_capturing: Cell<bool>,
    is_broken: Cell<bool>,
}

impl Script {
    fn queue(&self, stream: usize, ns: u64) -> u64 {
        let mut busy_until = self.busy_until.borrow_mut();
        let until = busy_until.entry(stream).or_default();
        *until = self.now().max(*until) + ns;
        *until
    }

    fn pass(&self, ns: u64) {
        self.clock.set(self.clock.get() + ns);
    }
}

impl Driver for Script {
    type Context = u32;
    type Event = usize;
    type Error = &'static str;

    fn is_capturing(&self, _: usize) -> Result<bool, Self::Error> {
        Ok(self.is_capturing.get())
    }

    fn context(&self, stream: usize) -> Result<u32, Self::Error> {
        Ok(stream as u32 / 100)
    }

    fn device(&self, context: u32) -> Result<u32, Self::Error> {
        Ok(context)
    }

    fn create_stream(&self, context: u32) -> Result<usize, Self::Error> {
        Ok(context as usize * 100 + 99)
    }

    fn create_event(&self, context: u32) -> Result<usize, Self::Error> {
        self.events.borrow_mut().push((context, u64::MAX));
        Ok(self.events.borrow().len() - 1)
    }

    fn record(&self, event: usize, stream: usize) -> Result<(), Self::Error> {
        assert!(!self.is_capturing.get() || stream % 100 == 99, "the graph got an extra node");
        assert_eq!(self.events.borrow()[event].0, self.context(stream)?);
        self.events.borrow_mut()[event].1 = self.queue(stream, 0);
        Ok(())
    }

    fn is_complete(&self, event: usize) -> Result<bool, Self::Error> {
        self.pass(100);
        let is_complete = self.events.borrow()[event].1 + LATENCY <= self.now();
        if self.is_broken.get() { Err("launch failed") } else { Ok(is_complete) }
    }

    fn elapsed_ns(&self, from: usize, to: usize) -> Result<Option<i64>, Self::Error> {
        let [start, end] = [from, to].map(|event| self.events.borrow()[event]);
        assert_eq!(start.0, end.0, "events of two devices were compared");
        let ms = ((end.1 as f64 - start.1 as f64) * (1.0 + self.drift) / 1e6) as f32;
        Ok((self.is_complete(from)? && self.is_complete(to)?)
            .then_some((f64::from(ms) * 1e6) as i64))
    }

    fn now(&self) -> u64 {
        START + self.clock.get()
    }

    fn beside_captures<R>(&self, calls: impl FnOnce() -> R) -> R {
        calls()
    }
}

struct Run {
    timeline: Timeline<Script, ()>,
    thread: Tracks<Script, ()>,
}

impl Run {
    fn new(drift: f64) -> Self {
        Self {
            timeline: Timeline::new(Script { drift, ..Script::default() }, &NAMES),
            thread: Tracks::default(),
        }
    }

    fn gpu(&self) -> &Script {
        &self.timeline.driver
    }

    fn begin(&mut self, stream: usize, name: &str) {
        let span = Span { site: &SITE, formatted_name: Some(name), color: None };
        self.timeline.begin(&mut self.thread, stream, &span, ());
    }

    fn end(&mut self) {
        self.timeline.end(&mut self.thread);
    }

    /// A zone around one kernel. Returns when the kernel really ends.
    fn kernel(&mut self, stream: usize, name: &str, ns: u64) -> u64 {
        self.begin(stream, name);
        let end = self.gpu().queue(stream, ns);
        self.end();
        end
    }

    /// Each event as `track/name`, with `end` for an end, and its time.
    fn collect(&self) -> (Vec<String>, Vec<u64>) {
        let (mut labels, mut times) = (Vec::new(), Vec::new());
        self.timeline.collect(|(), event| {
            labels.push(format!(
                "{}/{}",
                event.track.name,
                event.begins.map_or("end", |span| span.name())
            ));
            times.push(event.time);
        });
        (labels, times)
    }
}

#[test]
fn events_arrive_in_order_once_complete_and_a_slow_stream_holds_up_no_other() {
    NAMES.name_device(1, "second".into());
    NAMES.name_stream(110, "copy".into());
    let mut run = Run::new(0.0);
    run.begin(0, "outer");
    run.kernel(0, "slow", 50_000_000);
    run.kernel(110, "quick", 1000);
    run.end();

    let default = |name| format!("GPU 0: default stream/{name}");
    let early =
        [default("outer"), default("slow"), "second: copy/quick".into(), "second: copy/end".into()];
    assert_eq!(run.collect().0, early);
    assert!(run.gpu().now() < START + 1_000_000, "collecting waited for the stream");
    run.gpu().pass(50_000_000);
    assert_eq!(run.collect().0, [default("end"), default("end")]);
}

#[test]
fn events_and_tracks_are_reused() {
    let mut run = Run::new(0.0);
    for _ in 0..1000 {
        run.thread = Tracks::default();
        run.kernel(10, "step", 1000);
        run.gpu().pass(10_000);
        assert_eq!(run.collect().0, ["GPU 0: stream 1/step", "GPU 0: stream 1/end"]);
    }
    assert_eq!(run.gpu().events.borrow().len(), 4, "two for zones and two for the anchor");
}

#[test]
fn times_stay_aligned_for_an_hour_whichever_clock_is_faster() {
    for drift in [-30e-6, 0.0, 30e-6] {
        let mut run = Run::new(drift);
        for _ in 0..36_000 {
            let end = run.kernel(10, "step", 100_000);
            run.gpu().pass(100_000_000);
            let (_, times) = run.collect();
            assert!(times[1].abs_diff(end) < 8_000, "off by {} ns", times[1].abs_diff(end));
            assert!((times[1] - times[0]).abs_diff(100_000) < 50);
        }
    }
}

#[test]
fn a_graph_capture_gets_no_events_and_zones_stay_balanced() {
    let mut run = Run::new(0.0);
    run.begin(10, "ends in the capture");
    run.gpu().is_capturing.set(true);
    run.kernel(10, "captured", 0);
    run.end();
    assert_eq!(run.collect().0, ["GPU 0: stream 1/ends in the capture", "GPU 0: stream 1/end"]);
}

#[test]
fn after_a_cuda_error_zones_stay_on_the_host_and_exit_does_not_wait() {
    let mut run = Run::new(0.0);
    run.gpu().is_broken.set(true);
    run.kernel(10, "crashes", 1000);
    assert_eq!(run.timeline.collect(|(), _| unreachable!()), 0);
    let events = run.gpu().events.borrow().len();
    run.kernel(10, "later", 1000);
    assert_eq!(run.gpu().events.borrow().len(), events);
}

#[test]
fn a_stalled_stream_holds_a_bounded_number_of_events() {
    let mut run = Run::new(0.0);
    for _ in 0..MOST_PENDING {
        run.kernel(10, "queued", 1000);
    }
    assert_eq!(run.gpu().events.borrow().len(), MOST_PENDING);
    let mut delivered = 0;
    run.gpu().pass(1_000_000_000);
    run.timeline.finish(|(), _| delivered += 1);
    assert_eq!(delivered, MOST_PENDING);
}
