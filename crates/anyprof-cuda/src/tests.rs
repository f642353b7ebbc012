use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use anyprof_core::{Kind, Site, Span};

use crate::timeline::MOST_TRACKS;
use crate::track::MOST_IN_FLIGHT;
use crate::{Driver, Names, Timeline, Tracks};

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
    is_destroyed: Cell<bool>,
    /// How many times the program has replaced its streams with new ones at the same addresses.
    generation: Cell<u64>,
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

    fn stream_id(&self, stream: usize) -> Result<u64, Self::Error> {
        assert!(!self.is_capturing.get(), "the capture was invalidated");
        Ok(self.generation.get() << 32 | stream as u64)
    }

    fn exists(&self, _: u32) -> bool {
        !self.is_destroyed.get()
    }

    fn context(&self, stream: usize) -> Result<u32, Self::Error> {
        Ok(stream as u32 / 100)
    }

    fn retain(&self, context: u32) -> Result<u32, Self::Error> {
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
        assert!(!self.is_destroyed.get(), "a freed event was used");
        assert_eq!(self.events.borrow()[event].0, self.context(stream)?);
        self.events.borrow_mut()[event].1 = self.queue(stream, 0);
        Ok(())
    }

    fn is_complete(&self, event: usize) -> Result<bool, Self::Error> {
        assert!(!self.is_destroyed.get(), "a freed event was used");
        self.pass(100);
        let is_complete = self.events.borrow()[event].1 + LATENCY <= self.now();
        if self.is_broken.get() { Err("launch failed") } else { Ok(is_complete) }
    }

    fn elapsed_ns(&self, from: usize, to: usize) -> Result<i64, Self::Error> {
        let [start, end] = [from, to].map(|event| self.events.borrow()[event]);
        assert_eq!(start.0, end.0, "events of two devices were compared");
        let ms = ((end.1 as f64 - start.1 as f64) * (1.0 + self.drift) / 1e6) as f32;
        assert!(self.is_complete(from)? && self.is_complete(to)?, "an event was read too early");
        Ok((f64::from(ms) * 1e6) as i64)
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
    NAMES.name_stream(110, None, "copy".into());
    let mut run = Run::new(0.0);
    run.begin(0, "outer");
    run.kernel(0, "slow", 50_000_000);
    run.kernel(110, "quick", 1000);
    run.end();

    run.gpu().pass(10_000);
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
    for drift in [-200e-6, -30e-6, 0.0, 30e-6] {
        let mut run = Run::new(drift);
        for _ in 0..36_000 {
            let end = run.kernel(10, "step", 100_000);
            run.gpu().pass(100_000_000);
            let (_, times) = run.collect();
            assert!(
                times[1].abs_diff(end) < 10_000 + (drift.abs() * 1e8) as u64,
                "off by {} ns",
                times[1].abs_diff(end)
            );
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
    assert_eq!(run.timeline.stream_id(10), None);
    run.end();
    run.gpu().pass(10_000);
    assert_eq!(run.collect().0, ["GPU 0: stream 1/ends in the capture", "GPU 0: stream 1/end"]);
}

#[test]
fn after_a_cuda_error_zones_stay_on_the_host_and_exit_does_not_wait() {
    let mut run = Run::new(0.0);
    run.kernel(10, "crashes", 1000);
    run.gpu().is_broken.set(true);
    assert_eq!(run.timeline.collect(|(), _| unreachable!()), 0);
    let events = run.gpu().events.borrow().len();
    run.kernel(10, "later", 1000);
    assert_eq!(run.gpu().events.borrow().len(), events);
}

#[test]
fn a_stalled_stream_holds_a_bounded_number_of_events() {
    let mut run = Run::new(0.0);
    for _ in 0..MOST_IN_FLIGHT {
        run.kernel(10, "queued", 1000);
    }
    assert_eq!(run.gpu().events.borrow().len(), MOST_IN_FLIGHT + 2, "two are the anchor's");
    let mut delivered = 0;
    run.gpu().pass(1_000_000_000);
    run.timeline.finish(|(), _| delivered += 1);
    assert_eq!(delivered, MOST_IN_FLIGHT);
}

#[test]
fn a_late_first_anchor_is_corrected_without_changing_a_length() {
    let mut run = Run::new(0.0);
    run.gpu().queue(99, 3_000_000);
    run.kernel(10, "long", 120_000_000);
    run.gpu().pass(20_000_000);
    let begin = run.collect().1[0];
    run.gpu().pass(110_000_000);
    let length = run.collect().1[0] - begin;
    assert!(length.abs_diff(120_000_000) <= 121_000, "{length}");

    run.gpu().pass(50_000_000);
    let end = run.kernel(10, "later", 1000);
    run.gpu().pass(10_000);
    assert!(run.collect().1[1].abs_diff(end) < 10_000);
}

#[test]
fn the_events_of_a_destroyed_context_are_never_touched() {
    let mut run = Run::new(0.0);
    run.begin(10, "outlives the context");
    run.kernel(10, "step", 1000);
    run.gpu().pass(1_000_000_000);
    run.gpu().is_destroyed.set(true);
    run.end();
    assert_eq!(run.timeline.collect(|(), _| unreachable!()), 0);
}

#[test]
fn a_new_stream_at_an_old_address_has_neither_the_old_name_nor_the_old_queue() {
    let mut run = Run::new(0.0);
    NAMES.name_stream(20, run.timeline.stream_id(20), "old".into());
    run.kernel(20, "first", 1000);
    for _ in 0..2 {
        run.gpu().generation.update(|count| count + 1);
        run.gpu().busy_until.borrow_mut().remove(&20);
        run.kernel(20, "next", 1000);
    }
    run.gpu().pass(10_000);
    let mut tracks = Vec::new();
    run.timeline.collect(|(), event| tracks.push((event.track.id, event.track.name.to_owned())));
    tracks.dedup();
    let unnamed = || "GPU 0: stream 1".to_owned();
    assert_eq!(tracks, [(0, "GPU 0: old".into()), (1, unnamed()), (2, unnamed())]);
}

#[test]
fn tracks_are_bounded() {
    let run = Run::new(0.0);
    let span = Span { site: &SITE, formatted_name: None, color: None };
    let mut threads: Vec<_> = (0..MOST_TRACKS + 10).map(|_| Tracks::default()).collect();
    let timed = threads.iter_mut().map(|thread| run.timeline.begin(thread, 10, &span, ()));
    assert_eq!(timed.filter(|&is_timed| is_timed).count(), MOST_TRACKS);
}
