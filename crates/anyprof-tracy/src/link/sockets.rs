//! Sockets in a process whose descriptors are not ours alone.
//!
//! A daemon closes every descriptor and opens files of its own, which get the lowest numbers. So our
//! sockets have high numbers, and are checked before use. The client cannot check its own, and would
//! close or write to whatever has their number, so those are steered to high numbers as well.

use std::ffi::c_int;
use std::io;
use std::net::Shutdown;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyprof_host::os::Guarded;
use anyprof_host::{lock, warn_once};
use socket2::{SockAddr, Socket, Type};

use super::system::{self, Wanted, wait_for_any};
use crate::client::lifetime;

/// The error for a socket that the program has closed.
pub(super) fn checked(socket: &Guarded<Socket>) -> io::Result<&Socket> {
    socket.get().ok_or_else(|| io::ErrorKind::NotConnected.into())
}

/// The socket that the client listens on, which only the relay connects to.
pub(super) struct ClientDoor {
    number: c_int,
    address: SockAddr,
}

impl ClientDoor {
    /// Gives the client a socket, for when it starts.
    pub fn open() -> io::Result<Self> {
        const OUT_OF_THE_WAY: c_int = 890;
        Self::open_at(OUT_OF_THE_WAY)
    }

    fn open_at(lowest_number: c_int) -> io::Result<Self> {
        // On Linux it is no port at all: an empty name gets a unique abstract one.
        let address = if cfg!(target_os = "linux") {
            SockAddr::unix("")?
        } else {
            std::net::SocketAddr::from(([127, 0, 0, 1], 0)).into()
        };
        let socket = Socket::new(address.domain(), Type::STREAM, None)?;
        socket.bind(&address)?;
        socket.listen(1)?;
        let address = socket.local_addr()?;
        let number = system::into_number(socket, lowest_number);
        // SAFETY: the socket is listening, and `into_number` has given up our ownership of it.
        unsafe { lifetime::listen_on(number) };
        Ok(Self { number, address })
    }

    pub fn is_intact(&self) -> bool {
        system::has_address(self.number, &self.address)
    }

    /// Replaces a socket that the program has closed. A running client knows only the old number.
    pub fn reopen(&mut self) -> io::Result<()> {
        let reopened = Self::open_at(self.number)?;
        if reopened.number != self.number && lifetime::Client::find().is_some() {
            return Err(io::Error::other("a file of the program's has taken the place of one"));
        }
        *self = reopened;
        Ok(())
    }

    /// Connects and sends `greeting`. It returns once the client has answered, or `patience` is over.
    pub fn enter(&self, greeting: &[u8], patience: Duration) -> io::Result<Passage> {
        let guarded = Guarded::new(Socket::new(self.address.domain(), Type::STREAM, None)?);
        let socket = checked(&guarded)?;
        // The client's end of the connection gets the lowest number that is free.
        let _low_numbers = system::LowNumbers::occupy(socket);
        socket.connect(&self.address)?;
        socket.send(greeting)?;
        wait_for_any(&[(socket, Wanted::Reading)], patience);
        let is_clients_end =
            |&number: &c_int| number != self.number && system::has_address(number, &self.address);
        let clients_end = system::NUMBERS.into_iter().find(is_clients_end);
        Ok(Passage { socket: guarded, clients_end, address: self.address.clone() })
    }
}

/// The relay's connection to the client.
pub(super) struct Passage {
    pub socket: Guarded<Socket>,
    /// The number of the client's socket for it.
    clients_end: Option<c_int>,
    address: SockAddr,
}

impl Passage {
    /// Ends the connection, so that the client waits for the next.
    pub fn close(self) {
        // The client takes a closed descriptor for a passing error, and would try it for ever.
        if let Some(number) = self.clients_end.filter(|&it| !system::has_address(it, &self.address))
        {
            system::put_end_of_stream_at(number);
            report_closed();
        }
        self.socket.get().map(|socket| socket.shutdown(Shutdown::Both));
    }
}

pub(super) fn report_closed() {
    warn_once!(
        "the program has closed Tracy's sockets, which ends a capture; a viewer can connect anew"
    );
}

/// The place of a socket that a forked child must not keep open.
pub(super) struct NotInherited(Mutex<Option<Arc<Guarded<Socket>>>>);

impl NotInherited {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub fn hold(&self, socket: Guarded<Socket>) -> Arc<Guarded<Socket>> {
        Arc::clone(lock(&self.0).insert(Arc::new(socket)))
    }

    pub fn clear(&self) {
        *lock(&self.0) = None;
    }

    /// Whether the program has closed the socket.
    pub fn is_lost(&self) -> bool {
        self.0.try_lock().is_ok_and(|held| held.as_ref().is_some_and(|it| it.get().is_none()))
    }

    /// It neither waits nor frees memory, as befits the child of a fork.
    pub fn close_in_child(&self) {
        let Some(held) = self.0.try_lock().ok().and_then(|mut held| held.take()) else { return };
        if let Some(socket) = held.get() {
            // SAFETY: this copy is never used again. It is forgotten below, and the listening
            // thread, which has the only other one, does not exist in the child.
            drop(unsafe { std::ptr::read(socket) });
        }
        std::mem::forget(held);
    }
}
