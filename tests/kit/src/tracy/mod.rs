//! Runs Tracy's capture tool, with a tap on its connection to the program.
//!
//! No exporter exists for this version's files, so the tests read what the tool received, and
//! check the number of zones against the tool's own.

mod capture;
mod tap;
mod wire;

use std::net::{TcpListener, UdpSocket};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

pub use self::capture::{Capture, Lock, PlotStyle};
pub use self::tap::Tap;
use crate::{Finished, Program, Running, tool};

/// What the tool prints once the program has answered.
const WELCOMED: &str = "Timer resolution";

/// A TCP port that no other test uses.
pub struct Port {
    pub number: u16,
    /// Other test processes see that the number is taken, and TCP stays free.
    _claim: UdpSocket,
}

impl Port {
    pub fn free() -> Self {
        static TRIED: AtomicU32 = AtomicU32::new(0);
        loop {
            // Below the ports of outgoing connections, and with room for the ranks of one job.
            let slot = (std::process::id() * 37 + TRIED.fetch_add(1, Relaxed)) % 1000;
            let number = 10_000 + 10 * slot as u16;
            // Only with the claim, since the probe would take another test's connection.
            if let Ok(_claim) = UdpSocket::bind(("127.0.0.1", number))
                && TcpListener::bind(("127.0.0.1", number)).is_ok()
            {
                return Self { number, _claim };
            }
        }
    }

    /// The program, with Tracy alone running in it on this port.
    pub fn serve(&self, program: Program) -> Program {
        program.env("ANYPROF", "tracy").env("TRACY_PORT", self.number.to_string())
    }
}

/// The capture tool.
pub struct Viewer(pub Running);

impl Viewer {
    /// Returns once the tool is trying to connect.
    pub fn waiting_on(port: u16) -> Option<Self> {
        let options = ["-a", "127.0.0.1", "-p", &port.to_string(), "-f", "-o", "capture.tracy"];
        let tool = Program::new(tool("tracy")?).args(options).under("stdbuf", &["-o0"]).start();
        tool.wait_for_output("Connecting to");
        Some(Self(tool))
    }

    pub fn is_connected(&self) -> bool {
        self.0.output().contains(WELCOMED)
    }

    #[track_caller]
    pub fn wait_until_connected(&self) {
        self.0.wait_for_output(WELCOMED);
    }

    /// Waits until it has saved a valid capture, and returns the number of zones in that.
    #[track_caller]
    pub fn finish(self) -> usize {
        let Finished { stdout, .. } = self.0.finish().succeeded();
        assert!(!stdout.contains("failure") && stdout.contains("done!"), "{stdout}");
        let (_, zones) = stdout.rsplit_once("Zones: ").unwrap();
        zones.lines().next().unwrap().replace(',', "").parse().unwrap()
    }
}

/// Runs the program under a viewer that it waits for.
#[track_caller]
pub fn capture(program: Program) -> Option<(Finished, Capture)> {
    let port = Port::free();
    let tap = Tap::on(port.number)?;
    let finished = port.serve(program).env("ANYPROF_TRACY_WAIT", "100s").run();
    Some((finished, tap.finish()))
}
