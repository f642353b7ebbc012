//! What differs between operating systems.

use std::ffi::c_int;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use anyprof_host::wait_until;
use socket2::{SockAddr, Socket, Type};

/// A socket for the client library to listen on, which only the relay connects to.
pub(crate) fn private_listener() -> io::Result<(Socket, SockAddr)> {
    // On Linux it is no port at all: an empty name gets a unique abstract one.
    let address = if cfg!(target_os = "linux") {
        SockAddr::unix("")?
    } else {
        std::net::SocketAddr::from(([127, 0, 0, 1], 0)).into()
    };
    let listener = Socket::new(address.domain(), Type::STREAM, None)?;
    listener.bind(&address)?;
    listener.listen(1)?;
    let address = listener.local_addr()?;
    Ok((listener, address))
}

pub(crate) fn into_raw(socket: Socket) -> c_int {
    #[cfg(unix)]
    return std::os::fd::IntoRawFd::into_raw_fd(socket);
    #[cfg(windows)]
    return std::os::windows::io::IntoRawSocket::into_raw_socket(socket) as c_int;
}

/// A socket that a forked child must not keep open.
pub(crate) struct NotInherited(AtomicI32);

impl NotInherited {
    pub const fn new() -> Self {
        Self(AtomicI32::new(-1))
    }

    /// Clear it before the socket is closed.
    pub fn set(&self, socket: Option<&Socket>) {
        #[cfg(unix)]
        self.0.store(socket.map_or(-1, std::os::fd::AsRawFd::as_raw_fd), SeqCst);
        let _ = socket;
    }

    pub fn close_in_child(&self) {
        let _descriptor = self.0.swap(-1, SeqCst);
        #[cfg(unix)]
        if _descriptor >= 0 {
            // SAFETY: the thread that owns the socket does not exist in the child.
            unsafe { libc::close(_descriptor) };
        }
    }
}

/// The `/proc` folder of the client's thread with this name. Only Linux has one.
fn task(name: &str) -> Option<PathBuf> {
    let mut tasks = fs::read_dir("/proc/self/task").ok()?.flatten().map(|task| task.path());
    tasks
        .find(|task| fs::read_to_string(task.join("comm")).is_ok_and(|comm| comm.starts_with(name)))
}

/// Just after it starts, the client reads `/proc/kallsyms` through stdio. An `exit` meanwhile, also
/// a forked child's, moves the file under it and aborts the process.
pub(crate) fn wait_for_kernel_symbols() {
    let Ok(true) = fs::exists("/proc/kallsyms") else { return };
    let is_asleep = |task: PathBuf| {
        fs::read_to_string(task.join("stat")).is_ok_and(|stat| stat.contains(") S"))
    };
    let is_reading = || {
        let descriptors = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
        descriptors
            .flat_map(|entry| fs::read_link(entry.path()))
            .any(|file| file.ends_with("kallsyms"))
    };
    wait_until(Duration::from_secs(2), || {
        task("Tracy Symbol").is_some_and(is_asleep) && !is_reading()
    });
    // On an overloaded machine the reading itself takes longer than that.
    wait_until(Duration::from_secs(30), || !is_reading());
}

/// The CPU time that the client's sending thread has used.
pub(crate) fn sender_cpu_time() -> Option<Duration> {
    let statistics = fs::read_to_string(task("Tracy Profiler")?.join("schedstat")).ok()?;
    statistics.split(' ').next()?.parse().ok().map(Duration::from_nanos)
}
