mod script;

use std::time::Duration;

use anyprof_core::{Kind, Site, Span};

use self::script::{START, Script, handle};
use crate::driver::Driver;
use crate::timeline::MOST_TRACKS;
use crate::track::MOST_IN_FLIGHT;
use crate::{Names, ThreadTracks, TimedZone, Timeline};

static NAMES: Names = Names::new();
static SITE: Site = Site::new(Kind::GpuZone, "", "", "", 0);

struct Run {
    timeline: Timeline<Script, ()>,
    thread: ThreadTracks<Script, ()>,
    open: Vec<Option<TimedZone<'static, Script, ()>>>,
}

impl Run {
    fn new(drift: f64) -> Self {
        Self {
            timeline: Timeline::new(Script { drift, ..Script::default() }, &NAMES),
            thread: ThreadTracks::default(),
            open: Vec::new(),
        }
    }

    fn gpu(&self) -> &Script {
        &self.timeline.driver
    }

    fn begin(&mut self, stream: usize, name: &str) {
        let mut span = Span::new(&SITE);
        span.formatted_name = Some(name);
        self.open.push(self.timeline.begin(&mut self.thread, handle(stream).into(), &span, ()));
    }

    fn end(&mut self) {
        if let Some(zone) = self.open.pop().unwrap() {
            self.timeline.end(zone);
        }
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
    NAMES.name_stream(handle(110), None, "copy".into());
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
        run.thread = ThreadTracks::default();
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
    assert_eq!(run.timeline.stream_id(handle(10).into()), None);
    run.end();
    run.gpu().pass(10_000);
    assert_eq!(run.collect().0, ["GPU 0: stream 1/ends in the capture", "GPU 0: stream 1/end"]);
}

#[test]
fn after_a_cuda_error_zones_stay_on_the_host_and_exit_does_not_wait() {
    let mut run = Run::new(0.0);
    run.kernel(10, "crashes", 1000);
    run.gpu().is_broken.set(true);
    assert_eq!(run.timeline.collect(|(), _| unreachable!()), Some(0));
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
    run.timeline.finish(Duration::from_secs(100), |(), _| delivered += 1);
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
    assert_eq!(run.timeline.collect(|(), _| unreachable!()), Some(0));
}

#[test]
fn a_new_stream_at_an_old_address_has_neither_the_old_name_nor_the_old_queue() {
    let mut run = Run::new(0.0);
    NAMES.name_stream(handle(20), run.timeline.stream_id(handle(20).into()), "old".into());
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
    let span = Span::new(&SITE);
    let mut threads: Vec<_> = (0..MOST_TRACKS + 10).map(|_| ThreadTracks::default()).collect();
    let timed =
        threads.iter_mut().map(|thread| run.timeline.begin(thread, handle(10).into(), &span, ()));
    assert_eq!(timed.flatten().count(), MOST_TRACKS);
}

#[test]
fn a_forgotten_zone_never_touches_its_stream_again() {
    let mut run = Run::new(0.0);
    run.begin(10, "outer");
    run.begin(30, "forgotten");
    run.open.pop();
    run.gpu().destroyed_stream.set(Some(30));
    run.end();
    run.thread = ThreadTracks::default();
    run.gpu().pass(10_000);
    let expected = ["GPU 0: stream 1/outer", "GPU 0: stream 1/end", "GPU 0: stream 2/forgotten"];
    assert_eq!(run.collect().0, expected);
}

#[test]
fn a_zone_that_ends_early_ends_those_inside_it_once() {
    let mut run = Run::new(0.0);
    run.begin(10, "a");
    run.begin(10, "b");
    let end = run.gpu().queue(10, 1_000_000);
    run.open.swap(0, 1);
    run.end();
    run.end();
    run.gpu().pass(2_000_000);
    let (labels, times) = run.collect();
    assert_eq!(labels, ["a", "b", "end", "end"].map(|name| format!("GPU 0: stream 1/{name}")));
    assert!(times[2] == times[3] && times[3].abs_diff(end) < 10_000);
}

#[test]
fn the_last_collection_gives_up_on_a_stream_that_never_ends() {
    let mut run = Run::new(0.0);
    run.kernel(10, "hangs", u64::MAX / 2);
    run.gpu().pass(10_000);
    let mut delivered = 0;
    run.timeline.finish(Duration::from_millis(10), |(), _| delivered += 1);
    assert_eq!(delivered, 1);
}
