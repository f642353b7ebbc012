//! Listens for viewers, and starts the client for the first one.

use std::convert::Infallible;
use std::io::{self, ErrorKind, Read};
use std::net::{SocketAddr, TcpListener};
use std::num::NonZeroU16;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyprof_core::Control;
use anyprof_host::os::Guarded;
use anyprof_host::{rank, spawn, warn, warn_once};
use socket2::Socket;

use super::client_threads;
use super::relay::{self, ShutdownRequest};
use super::sockets::{ClientDoor, NotInherited, checked, report_closed};
use super::status::STATUS;
use super::system::{Wanted, wait_for_any};
use crate::client::lifetime::Client;
use crate::settings::Settings;

const DEFAULT_PORT: u16 = 8086;
const PORTS_TRIED: u16 = 20;
/// How often the sockets are checked while nobody calls.
const IDLE_TICK: Duration = Duration::from_millis(500);
/// How long a caller may take over its greeting, and how many may do so at once.
const LONGEST_GREETING: Duration = Duration::from_secs(10);
const MOST_CALLERS: usize = 16;
/// The client answers a greeting within 30 ms on an idle machine.
const LONGEST_ANSWER: Duration = Duration::from_secs(1);

const PROTOCOL: u32 = 83;
const GREETING: &[u8; 12] =
    &[b'T', b'r', b'a', b'c', b'y', b'P', b'r', b'f', PROTOCOL as u8, 0, 0, 0];
const PROTOCOL_MISMATCH: u8 = 2;

static PORT: NotInherited = NotInherited::new();
static VIEWER: NotInherited = NotInherited::new();

pub(super) fn start(settings: Settings, control: Control) -> io::Result<bool> {
    let port = bind(&addresses(&settings))?;
    let address = checked(&port)?.local_addr()?.as_socket().ok_or(ErrorKind::Unsupported)?;
    let door = ClientDoor::open()?;
    let listener = Listener {
        port: PORT.hold(port),
        address,
        door,
        callers: Vec::new(),
        shutdown: None,
        settings,
        control,
    };
    Ok(spawn("anyprof-tracy", move || {
        let Err(error) = listener.run();
        warn(format_args!(
            "the program has closed Tracy's sockets, and no viewer can connect any more: {error}"
        ));
    }))
}

pub(super) fn close_in_child() {
    PORT.close_in_child();
    VIEWER.close_in_child();
}

/// Says so if the program has closed our sockets, and the listener has not noticed yet.
pub(super) fn report_if_closed() {
    if PORT.is_lost() {
        report_closed();
    }
}

/// The addresses to try, in order.
fn addresses(settings: &Settings) -> Vec<SocketAddr> {
    let (base, rank) = (settings.port.map_or(DEFAULT_PORT, NonZeroU16::get), rank());
    let first = base + rank.map_or(0, |rank| rank.index % (65_536 - u32::from(base))) as u16;
    let is_chosen = rank.is_some() || settings.port.is_some();
    let last = if is_chosen { first } else { first + PORTS_TRIED - 1 };
    (first..=last).map(|port| SocketAddr::new(settings.listen, port)).collect()
}

fn bind(addresses: &[SocketAddr]) -> io::Result<Guarded<Socket>> {
    let port = TcpListener::bind(addresses).map_err(|error| {
        let (host, first) = (addresses[0].ip(), addresses[0].port());
        let ports = match addresses {
            [_, .., last] => format!("ports {first}-{}", last.port()),
            _ => format!("port {first}"),
        };
        let advice = "see TRACY_PORT and ANYPROF_TRACY_LISTEN";
        io::Error::other(format!("cannot listen on {host}, {ports}: {error}; {advice}"))
    })?;
    port.set_nonblocking(true)?;
    Ok(Guarded::new(port.into()))
}

struct Listener {
    port: Arc<Guarded<Socket>>,
    address: SocketAddr,
    door: ClientDoor,
    /// They are all heard at once, so that a silent one holds up nobody.
    callers: Vec<Caller>,
    /// `None` until the first viewer has come.
    shutdown: Option<mpsc::Sender<ShutdownRequest>>,
    settings: Settings,
    control: Control,
}

impl Listener {
    fn run(mut self) -> io::Result<Infallible> {
        loop {
            self.reopen_if_closed()?;
            let sockets = self.callers.iter().map(|caller| &caller.socket).chain([&*self.port]);
            let sockets: Vec<_> =
                sockets.filter_map(|it| Some((it.get()?, Wanted::Reading))).collect();
            wait_for_any(&sockets, IDLE_TICK);
            self.accept();
            for mut caller in std::mem::take(&mut self.callers) {
                match caller.is_viewer() {
                    Some(true) => self.serve(caller.socket),
                    Some(false) => {}
                    None => self.callers.push(caller),
                }
            }
        }
    }

    fn reopen_if_closed(&mut self) -> io::Result<()> {
        let (is_door_lost, is_port_lost) = (!self.door.is_intact(), self.port.get().is_none());
        if is_door_lost {
            self.door.reopen()?;
        }
        if is_port_lost {
            self.port = PORT.hold(bind(&[self.address])?);
        }
        if is_door_lost || is_port_lost {
            report_closed();
        }
        Ok(())
    }

    fn accept(&mut self) {
        match checked(&self.port).and_then(Socket::accept) {
            Ok((socket, _)) if socket.set_nonblocking(true).is_ok() => {
                if self.callers.len() == MOST_CALLERS {
                    self.callers.remove(0);
                }
                self.callers.push(Caller {
                    socket: Guarded::new(socket),
                    heard: Vec::new(),
                    since: Instant::now(),
                });
            }
            // Out of descriptors, for instance. The port stays ready, so this thread would spin.
            Err(error) if error.kind() != ErrorKind::WouldBlock => sleep(IDLE_TICK / 10),
            _ => {}
        }
    }

    fn serve(&mut self, viewer: Guarded<Socket>) {
        // In this order, so that exit either waits for this viewer or is seen here.
        STATUS.has_viewer.store(true, SeqCst);
        if !STATUS.is_exiting.load(SeqCst) {
            let viewer = VIEWER.hold(viewer);
            if self.shutdown.is_none() {
                self.shutdown = start_client(self.settings.sampling);
            }
            if let Some(shutdown) = &self.shutdown
                && let Ok(client) = self.door.enter(GREETING, LONGEST_ANSWER)
            {
                relay::run(&viewer, client, shutdown, self.control);
            }
            VIEWER.clear();
        }
        STATUS.has_viewer.store(false, SeqCst);
    }
}

/// Starts the client on a thread that then waits to shut it down, since exit may be unable to start
/// one. Tracy labels that thread "Main thread", and it has no events.
fn start_client(wants_samples: bool) -> Option<mpsc::Sender<ShutdownRequest>> {
    let (shutdown, requests) = mpsc::channel::<ShutdownRequest>();
    let (started, has_started) = mpsc::channel();
    STATUS.is_client_starting.store(true, SeqCst);
    spawn("anyprof-client", move || {
        let client = Client::start(wants_samples);
        client_threads::wait_for_kernel_symbols();
        let _ = started.send(());
        if let Ok(request) = requests.recv() {
            request.carry_out(client);
        }
    });
    let has_started = has_started.recv().is_ok();
    STATUS.is_client_starting.store(false, SeqCst);
    has_started.then_some(shutdown)
}

/// Somebody who has connected, and has not said who they are.
struct Caller {
    socket: Guarded<Socket>,
    heard: Vec<u8>,
    since: Instant,
}

impl Caller {
    /// Whether this is a viewer that the client can serve, or `None` if it is too early to say.
    fn is_viewer(&mut self) -> Option<bool> {
        let Some(socket) = self.socket.get() else { return Some(false) };
        let missing = GREETING.len() - self.heard.len();
        if let Err(error) = socket.take(missing as u64).read_to_end(&mut self.heard) {
            let may_go_on =
                error.kind() == ErrorKind::WouldBlock && self.since.elapsed() < LONGEST_GREETING;
            return (!may_go_on).then_some(false);
        }
        let Some(&[a, b, c, d]) = self.heard.strip_prefix(&GREETING[..8]) else {
            return Some(false);
        };
        let protocol = u32::from_le_bytes([a, b, c, d]);
        if protocol != PROTOCOL {
            warn_once!(
                "refused a Tracy viewer with protocol {protocol}: use Tracy 0.15 (protocol \
                 {PROTOCOL}), from https://github.com/wolfpld/tracy/releases"
            );
            let _ = socket.send(&[PROTOCOL_MISMATCH]);
        }
        Some(protocol == PROTOCOL)
    }
}
