//! Passes one viewer's connection through to the client, and watches the flow.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use anyprof_core::{Control, Level};
use anyprof_host::{clock, spawn, warn};
use socket2::{SockAddr, Socket, Type};

use crate::link::{self, LINK};
use crate::probe::{Prober, Round};
use crate::{backlog, client};

/// How long exit and `flush` wait without progress.
pub(crate) const PATIENCE: Duration = Duration::from_secs(2);
/// How often the backlog and the exit flag are looked at.
const TICK: Duration = Duration::from_millis(10);
/// The client sleeps for 10 ms when, and only when, its queues are empty.
const DRAINED: Duration = Duration::from_millis(8);
/// Small, so that a slow viewer's progress shows in our writes.
const SEND_BUFFER_BYTES: usize = 256 << 10;
/// A viewer's question: its kind, an address, and four more bytes.
const QUERY_BYTES: usize = 13;
/// The kind that means "I have everything".
const TERMINATE: u8 = 0;
/// The silence before each probe.
const SETTLED: Duration = Duration::from_millis(50);

/// What both directions share.
#[derive(Default)]
struct Traffic {
    last_progress_ns: AtomicU64,
    viewer_is_done: AtomicBool,
    round: Round,
}

impl Traffic {
    fn progress(&self) {
        self.last_progress_ns.store(clock::elapsed_ns(), SeqCst);
    }

    fn silence(&self) -> Duration {
        let last = self.last_progress_ns.load(SeqCst);
        Duration::from_nanos(clock::elapsed_ns().saturating_sub(last))
    }
}

struct Session {
    control: Control,
    traffic: Arc<Traffic>,
    paused_at: Option<Instant>,
    /// Once the client is shutting down: when to stop, even if other users of Tracy keep it busy.
    deadline: Option<Instant>,
    prober: Prober,
}

pub(crate) fn run(
    viewer: &Arc<Socket>,
    address: &SockAddr,
    hello: &[u8],
    control: Control,
) -> io::Result<()> {
    let mut client = Socket::new(address.domain(), Type::STREAM, None)?;
    client.connect(address)?;
    client.write_all(hello)?;
    client.set_read_timeout(Some(TICK))?;
    viewer.set_read_timeout(None)?;
    viewer.set_write_timeout(Some(TICK))?;
    viewer.set_tcp_nodelay(true)?;
    viewer.set_send_buffer_size(SEND_BUFFER_BYTES)?;

    let traffic = Arc::new(Traffic::default());
    let (from, to, shared) = (Arc::clone(viewer), client.try_clone()?, Arc::clone(&traffic));
    let mut session =
        Session { control, traffic, paused_at: None, deadline: None, prober: Prober::default() };
    backlog::clear();
    let result = match spawn("anyprof-queries", move || pass_queries(&from, to, &shared)) {
        true => session.pass_events(&client, viewer),
        false => Ok(()),
    };
    let _ = viewer.shutdown(Shutdown::Both);
    link::set_connected(control, false);

    if session.deadline.is_some() {
        // `begin_shutdown` needs this to stay open.
        std::mem::forget(client);
    } else {
        // No event of this connection may be half sent when the next one begins.
        control.collect();
        let _ = client.shutdown(Shutdown::Both);
    }
    result
}

fn pass_queries(mut viewer: &Socket, mut client: Socket, traffic: &Traffic) {
    let mut query = [0; QUERY_BYTES];
    while viewer.read_exact(&mut query).is_ok() && query[0] != TERMINATE {
        traffic.progress();
        let [_, address @ .., _, _, _, _] = query;
        traffic.round.note_question(u64::from_le_bytes(address));
        if client.write_all(&query).is_err() {
            break;
        }
    }
    traffic.viewer_is_done.store(true, SeqCst);
}

/// Reads a timeout as no bytes.
fn or_zero(result: io::Result<usize>) -> io::Result<usize> {
    use ErrorKind::{Interrupted, TimedOut, WouldBlock};
    match result {
        Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
        Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => Ok(0),
        result => result,
    }
}

impl Session {
    fn pass_events(&mut self, mut client: &Socket, mut viewer: &Socket) -> io::Result<()> {
        let mut buffer = vec![0; 256 << 10];
        let mut unsent = 0..0;
        self.traffic.progress();
        while self.goes_on() {
            if unsent.is_empty() {
                let asked = Instant::now();
                unsent = 0..or_zero(client.read(&mut buffer))?;
                if asked.elapsed() >= DRAINED {
                    self.drained();
                }
            }
            if !unsent.is_empty() {
                // The client's first bytes are its welcome, and from then on it takes events.
                link::set_connected(self.control, true);
                let sent = or_zero(viewer.write(&buffer[unsent.clone()]))?;
                unsent.start += sent;
                self.traffic.round.note_sent(sent);
                if sent > 0 {
                    self.traffic.progress();
                }
            }
        }
        Ok(())
    }

    fn drained(&mut self) {
        backlog::clear();
        LINK.drains.fetch_add(1, SeqCst);
        if let Some(paused_at) = self.paused_at.take() {
            let gap = paused_at.elapsed();
            client::message(
                Level::Warn,
                None,
                &format!("anyprof: recording resumes after a gap of {gap:.1?}"),
            );
            self.control.set_attached(true);
        }
    }

    fn goes_on(&mut self) -> bool {
        if self.paused_at.is_none() && backlog::bytes() > backlog::LIMIT_BYTES {
            self.control.set_attached(false);
            self.paused_at = Some(Instant::now());
            let behind = backlog::LIMIT_BYTES >> 20;
            let notice = format!(
                "the Tracy viewer is {behind} MiB behind: events are dropped until it catches up"
            );
            client::message(Level::Warn, None, &format!("anyprof: {notice}"));
            warn(format_args!("{notice}"));
        }
        !self.traffic.viewer_is_done.load(SeqCst)
            && (!LINK.is_exiting.load(SeqCst) || self.exit_goes_on())
    }

    fn exit_goes_on(&mut self) -> bool {
        if link::connection().is_none() {
            return false;
        }
        let deadline = *self.deadline.get_or_insert_with(|| {
            self.traffic.progress();
            // SAFETY: the client is connected. `run` keeps that socket open from here on, and
            // `pass_queries` never passes on the request to terminate.
            spawn("anyprof-exit", || unsafe { client::begin_shutdown() });
            Instant::now() + 10 * PATIENCE + Duration::from_micros(backlog::bytes() as u64)
        });
        let silence = self.traffic.silence();
        let must_probe = silence > SETTLED && LINK.has_unfinished_zone.load(SeqCst);
        if must_probe && self.prober.viewer_has_all(&self.traffic.round) {
            return false;
        }
        let gives_up = silence > PATIENCE || Instant::now() > deadline;
        if gives_up {
            warn(format_args!(
                "gave up waiting for the Tracy viewer at exit: its capture may lack the end"
            ));
        }
        !gives_up
    }
}
