//! Where this run's chunks go: into a file as they come, or into the flight recorder.

use std::io;
use std::path::Path;
use std::sync::{Mutex, Once, OnceLock};
use std::time::Duration;

use anyprof_core::Control;
use anyprof_host::output::{self, GrowingFile, Patience, WholeFile};
use anyprof_host::{PATIENCE, clock, lock, lock_within, settings, warn, warn_once};

use crate::chunk::Chunk;
use crate::queue::{Queue, Sink};
use crate::tracks::trace_start;
use crate::window::{self, Snapshot, Window};

static OUTLET: OnceLock<Outlet> = OnceLock::new();

pub struct Outlet {
    pub control: Control,
    pub queue: Queue,
    /// The process that opened it. The child of a fork has a copy, which it must leave alone.
    pub pid: u32,
    destination: &'static Destination,
}

enum Destination {
    File { file: GrowingFile, start: Once },
    FlightRecorder { window: Mutex<Window>, at_exit: Option<WholeFile> },
}

impl Outlet {
    /// Reads the variables and opens the output. `None` if there is to be no trace.
    pub fn open(control: Control) -> Option<&'static Self> {
        if Self::get().is_some() {
            return None;
        }
        let destination = &*Box::leak(Box::new(Destination::open()?));
        Some(OUTLET.get_or_init(|| Self {
            control,
            pid: std::process::id(),
            queue: Queue::new(destination),
            destination,
        }))
    }

    pub fn get() -> Option<&'static Self> {
        OUTLET.get()
    }

    pub fn is_flight_recorder(&self) -> bool {
        matches!(self.destination, Destination::FlightRecorder { .. })
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.destination, Destination::File { file, .. } if file.has_failed())
    }

    /// Saves the flight recorder's window, with all that has been queued.
    pub fn save_window(&self, path: &Path) -> io::Result<()> {
        self.queue.flush(Patience::while_running());
        self.snapshot()?.with_pieces(|pieces| output::save_as(path, pieces))
    }

    /// Delivers the rest, as the process ends.
    pub fn close(&self) {
        let is_whole = self.queue.flush(Patience::at_exit());
        match self.destination {
            Destination::File { file, .. } => {
                if !is_whole {
                    file.fail(&io::Error::other(
                        "a write did not end, so the last events are lost",
                    ));
                }
                file.finish();
            }
            Destination::FlightRecorder { at_exit: Some(file), .. } => match self.snapshot() {
                Ok(snapshot) => snapshot.with_pieces(|pieces| file.save(pieces)),
                Err(error) => warn(format_args!("cannot save the trace: {error}")),
            },
            Destination::FlightRecorder { at_exit: None, .. } => {}
        }
    }

    fn snapshot(&self) -> io::Result<Snapshot> {
        let window = match self.destination {
            Destination::FlightRecorder { window, .. } => lock_within(window, PATIENCE),
            Destination::File { .. } => None,
        };
        let mut window = window.ok_or_else(|| io::Error::other("the flight recorder is busy"))?;
        let snapshot = window.snapshot(clock::unix_ns());
        drop(window);
        if let Some(length) = snapshot.shortened_to {
            warn_once!(
                "the flight recorder's {} MiB hold only the last {length:.2?}; ANYPROF_FILTER can \
                 mute the busiest zones",
                window::MOST_BYTES >> 20
            );
        }
        Ok(snapshot)
    }
}

impl Destination {
    fn open() -> Option<Self> {
        let pattern = trace_pattern();
        match window_length() {
            Some(length) => Some(Self::FlightRecorder {
                window: Mutex::new(Window::new(length)),
                at_exit: pattern.and_then(|pattern| WholeFile::claim("trace", &pattern)),
            }),
            None => Some(Self::File {
                file: GrowingFile::claim("trace", &pattern?)?,
                start: Once::new(),
            }),
        }
    }
}

fn trace_pattern() -> Option<String> {
    const REPORT: &str = "ANYPROF_REPORT";
    let pattern = settings::path("ANYPROF_TRACE")?;
    // The environment is asked first, so that a bad value gets only the report's own warning.
    if settings::from_environment(REPORT).or_else(|| settings::path(REPORT)).as_ref()
        == Some(&pattern)
    {
        warn(format_args!("ignoring ANYPROF_TRACE: {REPORT} has the same path"));
        return None;
    }
    Some(pattern)
}

fn window_length() -> Option<Duration> {
    let parse = |text: &str| match settings::parse_switch(text) {
        Some(false) => Some(Duration::ZERO),
        _ => settings::parse_duration(text),
    };
    settings::parsed("ANYPROF_TRACE_LAST", "a time such as 30s or 500ms, forever, or off", parse)
        .filter(|length| !length.is_zero())
}

impl Sink for Destination {
    fn take(&self, chunk: Chunk, patience: Patience) -> Option<Chunk> {
        match self {
            Self::File { file, start } => {
                start.call_once(|| file.append(&trace_start(), patience));
                file.append(chunk.packets(), patience);
                Some(chunk)
            }
            Self::FlightRecorder { window, .. } => lock(window).add(chunk, clock::unix_ns()),
        }
    }

    /// A disk that is slow will get there, but a reader that has stopped may never go on.
    fn longest_turn(&self, patience: Patience) -> Duration {
        match self {
            Self::File { file, .. } if file.has_reader() => patience.for_a_step(),
            _ => patience.left(),
        }
    }
}
