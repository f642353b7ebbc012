//! Listens for viewers, starts the client for the first one, and sees the last events out.

use std::io::{self, Read};
use std::net::{SocketAddr, TcpListener};
use std::num::NonZeroU16;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyprof_core::Control;
use anyprof_host::{spawn, wait_until, warn, warn_once};
use socket2::{SockAddr, Socket};
use tracy_client::Client;

use crate::platform::{self, NotInherited};
use crate::relay::{self, PATIENCE};
use crate::settings::Settings;
use crate::{backlog, client};

const DEFAULT_PORT: u16 = 8086;
const PORTS_TRIED: u16 = 20;
/// A waiting viewer tries every 20 ms.
const GRACE: Duration = Duration::from_millis(50);
/// Starting the client takes 0.3 s on an idle machine.
const LONGEST_START: Duration = Duration::from_secs(10);
const GREETING: &[u8] = b"TracyPrf";
const PROTOCOL: u32 = 83;
const PROTOCOL_MISMATCH: u8 = 2;

static LISTENER: NotInherited = NotInherited::new();
static VIEWER: NotInherited = NotInherited::new();

pub(crate) static LINK: Link = Link {
    has_caller: AtomicBool::new(false),
    is_starting: AtomicBool::new(false),
    is_direct: AtomicBool::new(false),
    is_exiting: AtomicBool::new(false),
    has_unfinished_zone: AtomicBool::new(false),
    connection: AtomicU32::new(0),
    drains: AtomicU32::new(0),
};

/// What the program's threads and the listening thread tell each other.
pub(crate) struct Link {
    /// From the moment somebody connects until they have been dealt with.
    pub has_caller: AtomicBool,
    is_starting: AtomicBool,
    /// Another crate started the client first, on a port of its own, so there is no relay.
    is_direct: AtomicBool,
    pub is_exiting: AtomicBool,
    pub has_unfinished_zone: AtomicBool,
    /// Odd while a viewer is connected.
    connection: AtomicU32,
    /// Counts the times that the client was seen with nothing to send.
    pub drains: AtomicU32,
}

/// A number for the present connection, if there is one.
pub(crate) fn connection() -> Option<u32> {
    Some(LINK.connection.load(SeqCst)).filter(|count| count % 2 == 1)
}

pub(crate) fn set_connected(control: Control, connected: bool) {
    if connected != connection().is_some() {
        control.set_attached(connected);
        LINK.connection.fetch_add(1, SeqCst);
    }
}

pub(crate) fn note_unfinished_zone() {
    LINK.has_unfinished_zone.store(true, SeqCst);
}

/// Starts listening, gives a waiting viewer time to connect, and tells whether one ever could.
pub(crate) fn start(settings: &Settings, control: Control) -> bool {
    if settings.sampling && !cfg!(feature = "sampling") {
        warn(format_args!(
            "ANYPROF_TRACY_SAMPLING needs a build with the feature `tracy-sampling`"
        ));
    }
    let runs = if Client::is_running() {
        watch_directly(control)
    } else {
        listen(settings, control)
            .inspect_err(|error| warn(format_args!("no Tracy viewer can connect: {error}")))
            .unwrap_or(false)
    };
    if runs {
        wait_until(settings.wait.max(GRACE), || connection().is_some());
        wait_until(LONGEST_START, || connection().is_some() || !LINK.has_caller.load(SeqCst));
    }
    runs
}

fn watch_directly(control: Control) -> bool {
    LINK.is_direct.store(true, SeqCst);
    platform::wait_for_kernel_symbols();
    spawn("anyprof-tracy", move || {
        loop {
            set_connected(control, Client::is_connected());
            sleep(Duration::from_millis(5));
        }
    })
}

fn bind(settings: &Settings) -> io::Result<TcpListener> {
    let base = settings.port.map_or(DEFAULT_PORT, NonZeroU16::get);
    let rank = anyprof_host::rank();
    let first = base + rank.map_or(0, |rank| rank.index % (65_536 - u32::from(base))) as u16;
    let is_chosen = rank.is_some() || settings.port.is_some();
    let last = if is_chosen { first } else { first + PORTS_TRIED - 1 };
    let host = settings.listen;
    let addresses: Vec<_> = (first..=last).map(|port| SocketAddr::new(host, port)).collect();
    TcpListener::bind(&addresses[..]).map_err(|error| {
        let ports =
            if is_chosen { format!("port {first}") } else { format!("ports {first}-{last}") };
        let advice = "see TRACY_PORT and ANYPROF_TRACY_LISTEN";
        io::Error::other(format!("cannot listen on {host}, {ports}: {error}; {advice}"))
    })
}

fn listen(settings: &Settings, control: Control) -> io::Result<bool> {
    let listener = Socket::from(bind(settings)?);
    let (private, client_address) = platform::private_listener()?;
    client::listen_on(private);
    let sampling = settings.sampling;
    Ok(spawn("anyprof-tracy", move || {
        LISTENER.set(Some(&listener));
        loop {
            let Ok((viewer, _)) = listener.accept() else {
                sleep(GRACE);
                continue;
            };
            LINK.has_caller.store(true, SeqCst);
            let viewer = Arc::new(viewer);
            VIEWER.set(Some(&viewer));
            // An error here only means that the viewer has gone.
            let _ = serve(&viewer, &client_address, sampling, control);
            VIEWER.set(None);
            LINK.has_caller.store(false, SeqCst);
        }
    }))
}

fn serve(
    viewer: &Arc<Socket>,
    client: &SockAddr,
    sampling: bool,
    control: Control,
) -> io::Result<()> {
    let mut hello = [0; 12];
    viewer.set_read_timeout(Some(Duration::from_secs(1)))?;
    viewer.as_ref().read_exact(&mut hello)?;
    let Some(&[a, b, c, d]) = hello.strip_prefix(GREETING) else { return Ok(()) };
    let protocol = u32::from_le_bytes([a, b, c, d]);
    if protocol != PROTOCOL {
        warn_once!(
            "refused a Tracy viewer with protocol {protocol}: use Tracy 0.15 (protocol {PROTOCOL})"
        );
        return viewer.send(&[PROTOCOL_MISMATCH]).map(drop);
    }
    if LINK.is_exiting.load(SeqCst) {
        return Ok(());
    }
    LINK.is_starting.store(true, SeqCst);
    client::start(sampling);
    platform::wait_for_kernel_symbols();
    LINK.is_starting.store(false, SeqCst);
    relay::run(viewer, client, &hello, control)
}

/// Waits until the viewer has had the events so far, and the two rounds of questions about names.
pub(crate) fn flush() {
    if LINK.is_direct.load(SeqCst) {
        return wait_for_sender(PATIENCE);
    }
    let before = LINK.drains.load(SeqCst);
    wait_until(PATIENCE, || {
        connection().is_none() || LINK.drains.load(SeqCst).wrapping_sub(before) > 4
    });
}

pub(crate) fn finish() {
    LINK.is_exiting.store(true, SeqCst);
    if LINK.is_direct.load(SeqCst) {
        wait_for_sender(PATIENCE + Duration::from_millis(backlog::bytes() as u64 / 20_000));
    } else {
        // Every step of the listening thread has a bound of its own.
        wait_until(Duration::MAX, || !LINK.has_caller.load(SeqCst));
        // Another crate may have started the client a moment ago.
        if Client::is_running() && LINK.connection.load(SeqCst) == 0 {
            platform::wait_for_kernel_symbols();
        }
    }
}

/// Without the relay, a sending thread that has gone idle is the only sign of delivery. Shutting
/// the client down would free memory that the crate which started it may be using.
fn wait_for_sender(longest: Duration) {
    const WINDOW: Duration = Duration::from_millis(300);
    let start = Instant::now();
    while Client::is_connected() && start.elapsed() < longest {
        let before = platform::sender_cpu_time();
        sleep(WINDOW);
        let used = platform::sender_cpu_time().zip(before).map(|(now, before)| now - before);
        if used.is_some_and(|used| used < WINDOW / 100) {
            return;
        }
    }
}

/// Waits while the client starts, since a child would inherit it half made.
pub fn before_fork() {
    wait_until(Duration::from_secs(60), || !LINK.is_starting.load(SeqCst));
}

/// Lets go of the port and of the viewer.
pub fn after_fork_in_child() {
    LISTENER.close_in_child();
    VIEWER.close_in_child();
    LINK.is_starting.store(false, SeqCst);
}
