//! Holds what this crate knows of the client's private data against the client itself.

use std::io::{self, Write};
use std::mem::offset_of;
use std::net::{TcpListener, TcpStream};
use std::os::fd::IntoRawFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyprof_core::Level;
use anyprof_host::{clock, os, wait_until};

use super::layout::Vector;
use super::lifetime::{self, Client};
use super::lock::{Row, User};
use super::text::{Name, Source};
use super::zone::Handle;
use super::{events, items, layout, queue, serial_events, serial_queue};
use crate::link::{client_threads, packets};

fn client_source() -> PathBuf {
    let options = ["metadata", "--format-version=1", "--filter-platform=host-tuple"];
    let metadata = Command::new(env!("CARGO")).args(options).output().expect("cargo runs").stdout;
    let metadata: serde_json::Value = serde_json::from_slice(&metadata).expect("JSON");
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let sys = packages.find(|package| package["name"] == "tracy-client-sys").expect("a dependency");
    Path::new(sys["manifest_path"].as_str().expect("a path"))
        .with_file_name("tracy/TracyClient.cpp")
}

#[test]
fn the_layout_is_that_of_the_clients_source() {
    let global =
        |field| format!("offsetof(ProfilerData, profiler.{field}) - offsetof(ProfilerData, queue)");
    let mut facts = items::item_facts();
    facts.extend([
        (global("m_serialQueue"), layout::SERIAL_QUEUE),
        (global("m_serialDequeue"), layout::SERIAL_SPARE),
        (global("m_serialLock"), layout::SERIAL_MUTEX),
        (global("m_frameCount"), layout::FRAME_COUNT),
        (global("m_isConnected"), layout::IS_CONNECTED),
        (global("m_connectionId"), layout::CONNECTION),
        (global("m_deferredQueue"), layout::REPLAY_QUEUE),
    ]);
    let others = [
        ("offsetof(__tracy_lockable_context_data, m_id)", 0),
        ("offsetof(__tracy_shared_lockable_context_data, m_base)", 0),
        ("sizeof(QueueItem)", layout::ITEM_BYTES),
        ("Queue::BLOCK_SIZE", layout::BLOCK_ITEMS),
        ("offsetof(Queue::Block, elements)", 0),
        ("offsetof(Queue::ExplicitProducer, next)", layout::PRODUCER_BASE),
        ("offsetof(Queue::ExplicitProducer, tailIndex)", layout::PRODUCER_TAIL),
        ("offsetof(Queue::ExplicitProducer, tailBlock)", layout::PRODUCER_BLOCK),
        ("offsetof(ProfilerThreadData, gpuCtx) - offsetof(ProfilerThreadData, token.ptr)", 8),
        (
            "offsetof(ProfilerThreadData, gpuCtx) - offsetof(ProfilerThreadData, token.detail.producer)",
            16,
        ),
        ("offsetof(FastVector<QueueItem>, m_ptr)", offset_of!(Vector, start)),
        ("offsetof(FastVector<QueueItem>, m_write)", offset_of!(Vector, next)),
        ("offsetof(FastVector<QueueItem>, m_end)", offset_of!(Vector, end)),
        ("sizeof(Profiler::m_serialLock)", size_of::<libc::pthread_mutex_t>()),
        ("1 + sizeof(WelcomeMessage) + sizeof(OnDemandPayloadMessage)", packets::WELCOME_BYTES),
        ("1 + offsetof(WelcomeMessage, flags)", packets::FLAGS_OFFSET),
        ("WelcomeFlag::IgnoreMemFaults", packets::TOLERATES_MISSED_FREES.into()),
        ("TargetFrameSize", packets::PACKET_BYTES),
    ];
    facts.extend(others.map(|(expression, value)| (expression.into(), value)));

    let mut program = format!("#include {:?}\n", client_source());
    program += "using namespace tracy;\nusing Queue = moodycamel::ConcurrentQueue<QueueItem>;\n";
    for (expression, value) in facts {
        program += &format!("static_assert({expression} == {value}, {expression:?});\n");
    }
    let always = "-DTRACY_ENABLE -DTRACY_ON_DEMAND -DTRACY_MANUAL_LIFETIME -DTRACY_TIMER_FALLBACK";
    for features in
        ["-DTRACY_FIBERS", "-DTRACY_NO_VERIFY -DTRACY_NO_SYSTEM_TRACING -DTRACY_NO_CRASH_HANDLER"]
    {
        let options =
            format!("-std=c++11 -fsyntax-only -fno-access-control -w {always} {features} -xc++ -");
        let mut compiler = Command::new("c++")
            .args(options.split(' '))
            .stdin(Stdio::piped())
            .spawn()
            .expect("c++");
        compiler.stdin.take().expect("a pipe").write_all(program.as_bytes()).expect("it reads");
        assert!(compiler.wait().expect("it ends").success(), "with {features}");
    }
}

#[test]
fn every_kind_of_item_passes_its_check() {
    clock::start();
    if !clock::uses_counter() {
        return eprintln!("SKIPPED: this machine's time stamp counter is not steady");
    }
    let door = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let mut viewer =
        TcpStream::connect(door.local_addr().expect("an address")).expect("it listens");
    viewer.write_all(b"TracyPrf\x53\0\0\0").expect("a connection");
    std::thread::spawn(move || io::copy(&mut viewer, &mut io::sink()));
    // SAFETY: the socket is listening, and is given up here.
    unsafe { lifetime::listen_on(door.into_raw_fd()) };
    let client = Client::start(false);
    assert!(wait_until(Duration::from_secs(100), || client.is_connected()));

    let (source, name) =
        (&*Box::leak(Box::new(Source::new("zone", "", "", 1, None))), Name::leak("name"));
    let users = [false, true].map(|is_reader| User { thread: os::thread_id(), is_reader });
    let row = Row::announce(client, source, true, users[0]).expect("a connection");
    for _ in 0..10 {
        let now = clock::now();
        let zone = Handle::begin(source, &now);
        zone.rename("name");
        zone.add_text("text");
        zone.add_value(7);
        zone.end(&now);
        for user in users {
            row.obtain(user);
            row.release(user);
            row.wait(user);
        }
        events::message(Level::Warn, None, "text", &now);
        events::literal_message(Level::Error, name, &now);
        events::plot_integer(name, -3, &now);
        events::plot_float(name, 0.5, &now);
        events::section_leave(events::section_enter(u32::MAX, 7, "range", &now), &now);
        serial_events::frame_mark(None);
        serial_events::frame_start(name);
        serial_events::frame_end(name);
        serial_events::allocation(os::thread_id(), 4096, 1 << 40);
        serial_events::free(os::thread_id(), 4096);
    }
    let kinds = items::item_facts().iter().filter(|(fact, _)| fact.contains("QueueType")).count();
    assert_eq!(queue::trusted_kinds() | serial_queue::trusted_kinds(), (1 << kinds) - 1);
    client_threads::wait_for_kernel_symbols();
}
