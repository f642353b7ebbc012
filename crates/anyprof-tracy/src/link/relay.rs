//! Passes one viewer's connection through to the client, and watches the flow.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyprof_core::{Control, Level};
use anyprof_host::os::Guarded;
use anyprof_host::{PATIENCE, clock, warn};
use socket2::Socket;

use super::packets::{Mark, Packets};
use super::probe::Probing;
use super::sockets::{Passage, checked};
use super::status::STATUS;
use super::system::{Wanted, wait_for_any};
use crate::client::events;
use crate::client::lifetime::Client;
use crate::client::thread::{self, KnownThread};
use crate::{backlog, connection};

/// How often the backlog and the program's requests are looked at.
const TICK: Duration = Duration::from_millis(10);
/// Small, so that a slow viewer's progress shows in our writes.
const SEND_BUFFER_BYTES: usize = 256 << 10;
const READ_BYTES: usize = 256 << 10;
/// A viewer's question: its kind, an address, and four more bytes.
const QUESTION_BYTES: usize = 13;
/// The kind that means "I have everything".
const GOODBYE: u8 = 0;
/// How long after the client's last packet exit waits for a goodbye, before it sends probes.
const LONGEST_GOODBYE: Duration = Duration::from_millis(200);

/// How long exit goes on, however steadily the viewer takes data: it allows for 1 MB a second.
pub(super) fn longest_exit() -> Duration {
    10 * PATIENCE + Duration::from_micros(backlog::bytes())
}

/// Only a relay can make one, and it keeps the client connected for ever after.
pub(super) struct ShutdownRequest(());

impl ShutdownRequest {
    pub fn carry_out(self, client: Client) {
        // SAFETY: the client has sent its welcome on a socket that `run` now never closes, and
        // `read_questions` never passes on a goodbye.
        unsafe { client.shut_down() }
    }
}

/// Returns when the viewer has gone, or has all of a program that is ending.
pub(super) fn run(
    viewer: &Guarded<Socket>,
    client: Passage,
    shutdown: &mpsc::Sender<ShutdownRequest>,
    control: Control,
) {
    // Now, since setting up a thread-local needs the loader's lock, which exit may hold.
    thread::set_name("anyprof");
    KnownThread::get();
    backlog::note_sent(backlog::total());
    let mut relay = Relay {
        control,
        shutdown,
        events: vec![0; READ_BYTES],
        unsent: 0..0,
        questions: Vec::new(),
        whole_questions: 0,
        packets: Packets::default(),
        last_progress: Instant::now(),
        backlog_mark: None,
        paused_at: None,
        probing: None,
        exit: None,
    };
    // An error here only means that one side has gone.
    let _ = relay.pass_all(viewer, &client.socket);
    viewer.get().map(|viewer| viewer.shutdown(Shutdown::Both));
    connection::set(control, false);
    if relay.exit.is_some() {
        std::mem::forget(client);
    } else {
        // No event of this connection may be half queued when the next one begins.
        control.collect();
        client.close();
    }
}

struct Relay<'a> {
    control: Control,
    shutdown: &'a mpsc::Sender<ShutdownRequest>,
    /// From the client, with the part that the viewer has not taken.
    events: Vec<u8>,
    unsent: Range<usize>,
    /// From the viewer, with the length of those that are whole and may be passed on.
    questions: Vec<u8>,
    whole_questions: usize,
    packets: Packets,
    last_progress: Instant,
    /// The backlog's total at a point in the stream that the client has yet to pass.
    backlog_mark: Option<(u64, Mark)>,
    paused_at: Option<Instant>,
    /// With the count of flushes that had been asked for when it started.
    probing: Option<(Probing, u64)>,
    exit: Option<Exit>,
}

struct Exit {
    began: Instant,
    /// Past this, the client has sent all that the program queued.
    mark: Mark,
    deadline: Instant,
    has_probed: bool,
}

/// Reads "not now" as no bytes, and the end of the stream as an error.
fn or_zero(result: io::Result<usize>) -> io::Result<usize> {
    match result {
        Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
            Ok(0)
        }
        result => result,
    }
}

fn notify_viewer(text: &str) {
    events::message(Level::Warn, None, &format!("anyprof: {text}"), &clock::now());
}

impl Relay<'_> {
    fn pass_all(&mut self, viewer: &Guarded<Socket>, client: &Guarded<Socket>) -> io::Result<()> {
        checked(client)?.set_nonblocking(true)?;
        checked(viewer)?.set_tcp_nodelay(true)?;
        checked(viewer)?.set_send_buffer_size(SEND_BUFFER_BYTES)?;
        loop {
            let (viewer, client) = (checked(viewer)?, checked(client)?);
            self.pass_events(client, viewer)?;
            self.read_questions(viewer)?;
            if self.whole_questions > 0 {
                let sent = or_zero((&mut &*client).write(&self.questions[..self.whole_questions]))?;
                self.questions.drain(..sent);
                self.whole_questions -= sent;
            }
            self.limit_backlog();
            let has_delivered = self.serve_flushes();
            if STATUS.is_exiting.load(SeqCst) && !self.exit_goes_on(has_delivered) {
                return Ok(());
            }
            let for_events = if self.unsent.is_empty() {
                (client, Wanted::Reading)
            } else {
                (viewer, Wanted::Writing)
            };
            let for_questions = if self.whole_questions == 0 {
                (viewer, Wanted::Reading)
            } else {
                (client, Wanted::Writing)
            };
            wait_for_any(&[for_events, for_questions], TICK);
        }
    }

    fn pass_events(&mut self, mut client: &Socket, mut viewer: &Socket) -> io::Result<()> {
        if self.unsent.is_empty() {
            let total = backlog::total();
            self.unsent = 0..or_zero(client.read(&mut self.events))?;
            self.packets.read(&mut self.events[self.unsent.clone()]);
            if let Some((total, _)) =
                self.backlog_mark.take_if(|(_, mark)| self.packets.is_past(*mark))
            {
                backlog::note_sent(total);
            }
            // A read that does not fill the buffer has taken all that the client had written.
            if self.unsent.len() < READ_BYTES {
                self.backlog_mark.get_or_insert((total, self.packets.mark_now()));
            }
        }
        if !self.unsent.is_empty() {
            // The client's first bytes are its welcome, and from then on it takes events.
            connection::set(self.control, true);
            let sent = or_zero(viewer.write(&self.events[self.unsent.clone()]))?;
            self.unsent.start += sent;
            if sent > 0 {
                self.last_progress = Instant::now();
            }
        }
        Ok(())
    }

    fn read_questions(&mut self, mut viewer: &Socket) -> io::Result<()> {
        if self.whole_questions > 0 {
            return Ok(());
        }
        let mut buffer = [0; 8192];
        let length = or_zero(viewer.read(&mut buffer))?;
        self.questions.extend_from_slice(&buffer[..length]);
        for &[kind, address @ .., _, _, _, _] in self.questions.as_chunks::<QUESTION_BYTES>().0 {
            if kind == GOODBYE {
                return Err(ErrorKind::ConnectionAborted.into());
            }
            if let Some((probing, _)) = &mut self.probing {
                probing.note_question(u64::from_le_bytes(address), &self.packets);
            }
            self.whole_questions += QUESTION_BYTES;
            self.last_progress = Instant::now();
        }
        Ok(())
    }

    fn limit_backlog(&mut self) {
        let backlog = backlog::bytes();
        if self.paused_at.is_none() && backlog > backlog::LIMIT_BYTES {
            self.control.set_attached(false);
            self.paused_at = Some(Instant::now());
            let behind = backlog::LIMIT_BYTES >> 20;
            let notice = format!(
                "the Tracy viewer is {behind} MiB behind: events are dropped until it catches up"
            );
            notify_viewer(&notice);
            warn(format_args!("{notice}"));
        } else if let Some(paused_at) =
            self.paused_at.take_if(|_| backlog < backlog::LIMIT_BYTES / 16)
        {
            notify_viewer(&format!("recording resumes after a gap of {:.1?}", paused_at.elapsed()));
            self.control.set_attached(true);
        }
    }

    /// Tells whether probes have just shown that the viewer has everything.
    fn serve_flushes(&mut self) -> bool {
        let asked = STATUS.flushes_asked.load(SeqCst);
        // Before the welcome, the client would drop a probe.
        if asked > STATUS.flushes_done.load(SeqCst) && connection::current().is_some() {
            self.probing.get_or_insert_with(|| (Probing::start(), asked));
        }
        let done = self.probing.take_if(|(probing, _)| probing.viewer_has_all(&self.packets));
        done.map(|(_, asked)| STATUS.flushes_done.store(asked, SeqCst)).is_some()
    }

    /// The client sends all that it has, and the viewer says goodbye when it has no more questions.
    /// It does not while a zone is open, and then probes take over.
    fn exit_goes_on(&mut self, has_delivered: bool) -> bool {
        if connection::current().is_none() {
            return false;
        }
        let (now, has_open_zone) = (Instant::now(), STATUS.has_open_zone.load(SeqCst));
        let exit = self.exit.get_or_insert_with(|| {
            if has_open_zone {
                notify_viewer("the program ended while other threads were inside zones");
            }
            let _ = self.shutdown.send(ShutdownRequest(()));
            self.last_progress = now;
            Exit {
                began: now,
                mark: self.packets.mark_now(),
                deadline: now + longest_exit(),
                has_probed: false,
            }
        });
        if exit.has_probed && has_delivered {
            return false;
        }
        // Other users of Tracy may have open zones too, and may never fall silent.
        let silence = now - self.last_progress;
        let goodbye_is_late = silence > LONGEST_GOODBYE
            || (now - exit.began > PATIENCE && self.packets.is_past(exit.mark));
        if (has_open_zone || goodbye_is_late) && !exit.has_probed && self.probing.is_none() {
            exit.has_probed = true;
            STATUS.flushes_asked.fetch_add(1, SeqCst);
        }
        let gives_up = silence > PATIENCE || now > exit.deadline;
        if gives_up {
            warn(format_args!(
                "gave up waiting for the Tracy viewer at exit: its capture may lack the end"
            ));
        }
        !gives_up
    }
}
