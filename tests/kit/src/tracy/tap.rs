//! Passes a connection between the capture tool and the program, and keeps what the program sent.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{Capture, Port, Viewer};
use crate::process::HANG;

const GREETING_BYTES: u64 = 12;

pub struct Tap {
    pub viewer: Viewer,
    received: JoinHandle<Vec<u8>>,
    /// Kept, since the thread takes only its number.
    _own_port: Port,
}

impl Tap {
    pub fn on(program_port: u16) -> Option<Self> {
        Self::with_latency(program_port, Duration::ZERO)
    }

    /// Holds back each of the viewer's questions, as a slow link does.
    pub fn with_latency(program_port: u16, latency: Duration) -> Option<Self> {
        let own_port = Port::free();
        let viewer = Viewer::waiting_on(own_port.number)?;
        let received = thread::spawn(move || {
            // The tool gives up on a silent peer, so it is let in only once the program is there.
            let program = connect(program_port);
            let listener = TcpListener::bind(("127.0.0.1", own_port.number)).unwrap();
            pass(&program, &listener.accept().unwrap().0, latency)
        });
        Some(Self { viewer, received, _own_port: own_port })
    }

    #[track_caller]
    pub fn finish(self) -> Capture {
        let saved_zones = self.viewer.finish();
        let capture = Capture::read(&self.received.join().unwrap());
        assert_eq!(capture.zones.len(), saved_zones, "our reading, and the tool's count");
        capture
    }
}

fn connect(port: u16) -> TcpStream {
    let start = Instant::now();
    loop {
        match TcpStream::connect(("127.0.0.1", port)) {
            Ok(stream) => return stream,
            Err(error) => assert!(start.elapsed() < HANG, "{error}"),
        }
        thread::sleep(Duration::from_millis(5));
    }
}

fn pass(mut program: &TcpStream, mut viewer: &TcpStream, latency: Duration) -> Vec<u8> {
    program.set_nodelay(true).unwrap();
    viewer.set_nodelay(true).unwrap();
    thread::scope(|scope| {
        scope.spawn(move || {
            let _ = io::copy(&mut viewer.take(GREETING_BYTES), &mut program);
            let mut buffer = vec![0; 1 << 16];
            while let Ok(length @ 1..) = viewer.read(&mut buffer) {
                thread::sleep(latency);
                if program.write_all(&buffer[..length]).is_err() {
                    break;
                }
            }
            let _ = program.shutdown(Shutdown::Write);
        });
        let (mut received, mut buffer) = (Vec::new(), vec![0; 1 << 16]);
        while let Ok(length @ 1..) = program.read(&mut buffer) {
            if viewer.write_all(&buffer[..length]).is_err() {
                break;
            }
            received.extend_from_slice(&buffer[..length]);
        }
        let _ = viewer.shutdown(Shutdown::Write);
        received
    })
}
