//! Runs a program in a state: in a fresh folder, with clean settings, its tool and a time limit.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use protocol::{REPORT_FILE, State, TRACE_FILE};
use tempfile::TempDir;

use crate::kit::{Kit, Program, pinned_tool};
use crate::shell::{Result, ending, field, output_of};

const CAPTURE_LOG: &str = "capture.log";

pub struct Lab {
    pub kit: Kit,
    nsys: OnceCell<PathBuf>,
}

/// How to run a program, beside its state.
pub struct Setup<'a> {
    pub variables: &'a [(&'a str, &'a str)],
    pub limit: Duration,
    /// Whether to ask the report or Tracy's capture tool how many zones it got.
    pub counts_zones: bool,
}

impl Default for Setup<'_> {
    fn default() -> Self {
        Self { variables: &[], limit: Duration::from_secs(120), counts_zones: false }
    }
}

/// A program that has ended. Its folder, with all that it and its tool wrote, goes with this.
pub struct Run {
    folder: TempDir,
    /// Its stdout and stderr.
    pub output: String,
    pub failure: Option<String>,
}

impl Run {
    pub fn succeeded(self) -> Result<Self> {
        self.failure.clone().map_or(Ok(self), |failure| Err(failure.into()))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The report that it saved as [`REPORT_FILE`].
    pub fn saved_report(&self) -> Result<serde_json::Value> {
        Ok(serde_json::from_slice(&fs::read(self.path(REPORT_FILE))?)?)
    }

    pub fn zones_captured_by_tracy(&self) -> Result<u64> {
        Ok(field(&fs::read_to_string(self.path(CAPTURE_LOG))?, "\nZones:")? as u64)
    }

    /// Some installations of nsys leave a `.qdstrm`, and cannot turn it into a report.
    pub fn bytes_written_by_nsys(&self) -> u64 {
        let size = |name| fs::metadata(self.path(name)).map_or(0, |file| file.len());
        size("nsys.nsys-rep") + size("nsys.qdstrm")
    }
}

impl Lab {
    pub fn new(kit: Kit) -> Self {
        Self { kit, nsys: OnceCell::new() }
    }

    pub fn program(&self, state: State, name: &'static str) -> Result<String> {
        let path = self.kit.path(Program { feature: state.feature(), name });
        let path = path.canonicalize().map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(path.display().to_string())
    }

    pub fn run(&self, state: State, line: &[impl AsRef<OsStr>], setup: &Setup) -> Result<Run> {
        let folder = TempDir::with_prefix("anyprof-bench-")?;
        let mut command = Command::new("timeout");
        command.args(["--kill-after=2", &setup.limit.as_secs().max(1).to_string()]);
        if state == State::Nsys {
            command.arg(self.nsys()?);
            command.args("profile -t nvtx -s none --cpuctxsw=none -f true -o nsys".split(' '));
        }
        // The user's own settings would change what is measured.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if ["ANYPROF", "TRACY_", "HOTPATH_"].iter().any(|start| text.starts_with(start)) {
                command.env_remove(name);
            }
        }
        let port = free_port()?.to_string();
        command.env("TRACY_PORT", &port).env("HOTPATH_METRICS_SERVER_OFF", "1");
        command.envs(variable_of(state)).envs(setup.variables.iter().copied());
        if setup.counts_zones {
            command.env("ANYPROF_PRINT", "off");
        }
        // A pipe would stay open for as long as any of nsys's own helpers runs.
        let log = folder.path().join("output.log");
        let file = File::create(&log)?;
        command.args(line).current_dir(&folder).env("TMPDIR", folder.path());
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);

        let capture = (state == State::Tracy).then(|| Capture::start(&self.kit, &folder, &port));
        let capture = capture.transpose()?;
        let status = command.status()?;
        let output = String::from_utf8_lossy(&fs::read(log)?).into_owned();
        let mut failure = match status.code() {
            Some(0) => None,
            Some(124) => Some(format!("stopped after {} s", setup.limit.as_secs())),
            _ => Some(format!("{status}: {}", ending(&output))),
        };
        if let Some(capture) = capture {
            let waits = setup.counts_zones && failure.is_none();
            failure = capture.finish(Duration::from_secs(if waits { 10 } else { 0 })).or(failure);
        }
        Ok(Run { folder, output, failure })
    }

    /// The one that the variable `NSYS` names, or else the pinned one.
    fn nsys(&self) -> Result<&PathBuf> {
        if let Some(path) = self.nsys.get() {
            return Ok(path);
        }
        let path = match env::var_os("NSYS") {
            Some(path) => path.into(),
            None => pinned_tool(&["nsys", "2026.1"]).map_err(|_| "set NSYS to the path of nsys")?,
        };
        Ok(self.nsys.get_or_init(|| path))
    }

    pub fn nsys_version(&self) -> Result<String> {
        let line = output_of(Command::new(self.nsys()?).arg("--version"))?;
        let version = line.split_whitespace().last().unwrap_or_default();
        Ok(version.split('.').take(2).collect::<Vec<_>>().join("."))
    }
}

fn variable_of(state: State) -> Option<(&'static str, &'static str)> {
    match state {
        State::Exact => Some(("ANYPROF_EXACT", "1")),
        State::Trace => Some(("ANYPROF_TRACE", TRACE_FILE)),
        State::Flight => Some(("ANYPROF_TRACE_LAST", "30s")),
        State::Tracy => Some(("ANYPROF_TRACY_WAIT", "10s")),
        _ => None,
    }
}

/// Below the ephemeral ports, where a viewer that keeps trying can end up connected to itself.
fn free_port() -> Result<u16> {
    let is_free = |&port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    Ok((28_086..28_186).find(is_free).ok_or("no free port from 28086 to 28185")?)
}

/// Tracy's capture tool, waiting for a program on loopback.
struct Capture {
    tool: Child,
    log: PathBuf,
}

impl Capture {
    fn start(kit: &Kit, folder: &TempDir, port: &str) -> Result<Self> {
        let log = folder.path().join(CAPTURE_LOG);
        let tool = Command::new(kit.capture_tool().canonicalize()?)
            .args(["-a", "127.0.0.1", "-p", port, "-f", "-o", "capture.tracy"])
            .current_dir(folder)
            .stdout(File::create(&log)?)
            .spawn()?;
        Ok(Self { tool, log })
    }

    /// Waits at most this long for its summary, and returns its complaint if it has one.
    fn finish(self, patience: Duration) -> Option<String> {
        let log = || fs::read_to_string(&self.log).unwrap_or_default();
        let start = Instant::now();
        while start.elapsed() < patience && !log().contains("Saving") {
            thread::sleep(Duration::from_millis(10));
        }
        let complaint = log().lines().find(|line| line.contains("failure")).map(ending);
        complaint.map(|line| format!("Tracy's capture tool: {line}"))
    }
}

impl Drop for Capture {
    /// What is left for it to do is to compress a file that nobody reads.
    fn drop(&mut self) {
        let _ = self.tool.kill();
        let _ = self.tool.wait();
    }
}
