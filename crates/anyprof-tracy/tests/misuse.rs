//! The backend's methods, called by safe code that keeps none of the facade's promises.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use anyprof_core::{
    Control, End, Event, Facade, Flush, Gpu, GpuEvent, GpuTrack, Kind, Level, LockStep, Memory,
    Note, Now, Outcome, Profiler, RangeId, Site, Span, Thread, Token, Value,
};
use anyprof_host::{clock, settings, wait_until};
use anyprof_tracy::{Tracy, TracyZone};

struct Attachment(AtomicBool);

impl Facade for Attachment {
    fn set_attached(&self, _: u8, attached: bool) {
        self.0.store(attached, SeqCst);
    }

    fn collect(&self, _: u8) {}
}

/// Uses overlong text with NULs, made-up tokens, and ends that have no beginning.
fn call_everything(thread: &mut Thread<Tracy>) {
    let text: &str = "é\0".repeat(40_000).leak();
    let mut site = Site::new(Kind::Mutex, text, text, text, 1);
    site.callstack = 255;
    let (site, now): (&Site, _) = (Box::leak(Box::new(site)), Now::at(0));
    let state = &*Box::leak(Box::new(Tracy.register_site(site)));
    let (mut span, end) = (Span::new(site), End::new(site, Outcome::Finished));
    span.formatted_name = Some(text);
    Tracy.thread_renamed(thread, text);
    for _ in 0..3 {
        for mut zone in [Tracy.zone_begin(thread, state, &span, &now), TracyZone::default()] {
            Tracy.zone_note(thread, state, &mut zone, Note::Text(text), &now);
            Tracy.zone_note(thread, state, &mut zone, Note::Amount(site, Value::Int(1)), &now);
            Tracy.zone_end(thread, state, zone, end, &now);
        }
        for token in [Tracy.range_begin(thread, state, RangeId(1), &span, &now), Token(u64::MAX, 1)]
        {
            Tracy.range_end(thread, state, token, end, &now);
        }
        for text in [None, Some(text), Some("")] {
            Tracy.event(thread, state, Event::log(site, Level::Info, None, text), &now);
        }
        Tracy.event(thread, state, Event::plot(site, Value::Int(1), None), &now);
        Tracy.event(thread, state, Event::frame(site), &now);
        for word in [0, 7, 1 << 30].map(AtomicUsize::new) {
            for step in [LockStep::Released, LockStep::Taken, LockStep::Dropped, LockStep::Released]
            {
                Tracy.event(thread, state, Event::lock(site, step, true, &word), &now);
            }
        }
        Tracy.memory(None, Memory::Alloc { address: 1, bytes: usize::MAX });
        for begins in [None, Some(span)] {
            Tracy.gpu(Gpu::Reached(&GpuEvent::new(GpuTrack::new(0, text), 0, begins)));
        }
    }
}

#[test]
fn no_call_crashes_before_the_start_or_after_it_or_on_another_thread() {
    static ATTACHMENT: Attachment = Attachment(AtomicBool::new(false));
    let mut thread = Thread::new(1, 1);
    call_everything(&mut thread);
    Tracy.flush(Flush::Requested);

    let free = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr()).expect("a port");
    settings::set_defaults(vec![("TRACY_PORT", free.port().to_string())]);
    clock::start();
    let control = Control::new(&ATTACHMENT, 0);
    assert_eq!([Tracy.start(control), Tracy.start(control)], [true, false]);
    let mut viewer = TcpStream::connect(free).expect("it listens");
    viewer.write_all(b"TracyPrf\x53\0\0\0").expect("a connection");
    let mut reader = viewer.try_clone().expect("a descriptor");
    let received = std::thread::spawn(move || io::copy(&mut reader, &mut io::sink()));
    assert!(wait_until(Duration::from_secs(100), || ATTACHMENT.0.load(SeqCst)));

    call_everything(&mut thread);
    std::thread::spawn(move || call_everything(&mut thread)).join().expect("no panic");
    std::thread::sleep(Duration::from_millis(200));
    viewer.shutdown(std::net::Shutdown::Write).expect("a connection");
    assert!(received.join().expect("no panic").expect("a clean end") > 0);
}
