//! Runs a program in a folder of its own, with clean settings and a time limit.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use wait_timeout::ChildExt;

/// Only a hang takes this long.
pub(crate) const HANG: Duration = Duration::from_secs(120);
const INHERITED_SETTINGS: [&str; 7] = ["ANYPROF", "TRACY", "OMPI", "PMI", "SLURM", "RANK", "NVTX"];

/// A program that has not started. No backend runs in it unless `ANYPROF` is set again.
pub struct Program {
    pub command: Command,
    folder: TempDir,
}

impl Program {
    pub fn new(path: impl AsRef<OsStr>) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Command::new(path);
        for (name, _) in std::env::vars_os() {
            if INHERITED_SETTINGS.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.env("ANYPROF", "off").current_dir(&folder).stdin(Stdio::piped());
        Self { command, folder }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// The same program, started by a launcher such as `mpirun -n 4`.
    pub fn under(self, launcher: impl AsRef<OsStr>, options: &[&str]) -> Self {
        let mut command = Command::new(launcher);
        command.args(options).arg(self.command.get_program()).args(self.command.get_args());
        for (name, value) in self.command.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.current_dir(&self.folder).stdin(Stdio::piped());
        Self { command, ..self }
    }

    /// The program's working folder.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn start(mut self) -> Running {
        #[cfg(unix)]
        heed_signals(&mut self.command);
        let file = |name| File::create(self.folder.path().join(name)).unwrap();
        let child = self.command.stdout(file(".stdout")).stderr(file(".stderr")).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("{:?}: {error}", self.command));
        Running { stdin: child.stdin.take(), child: KilledOnDrop(child), folder: self.folder }
    }

    pub fn run(self) -> Finished {
        self.start().finish()
    }
}

/// A shell's background jobs, and `nohup`, would pass on an order to ignore these signals.
#[cfg(unix)]
fn heed_signals(command: &mut Command) {
    let reset = || {
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            // SAFETY: it takes two numbers.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        Ok(())
    };
    // SAFETY: `signal` is one of the calls that may be made between `fork` and `exec`.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, reset) };
}

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Running {
    child: KilledOnDrop,
    stdin: Option<ChildStdin>,
    folder: TempDir,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.0.id()
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// What it has printed so far, on stdout and then stderr.
    pub fn output(&self) -> String {
        self.read(".stdout") + &self.read(".stderr")
    }

    #[track_caller]
    pub fn wait_for_output(&self, text: &str) {
        self.wait_until(|| self.output().contains(text));
    }

    #[track_caller]
    pub fn wait_until(&self, is_there: impl Fn() -> bool) {
        let start = Instant::now();
        while !is_there() {
            assert!(start.elapsed() < HANG, "the program never got there:\n{}", self.output());
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Sends a line to its stdin, which the test programs wait for between their steps.
    pub fn proceed(&mut self) {
        writeln!(self.stdin.as_ref().unwrap()).unwrap();
    }

    pub fn kill(mut self) -> Finished {
        self.child.0.kill().unwrap();
        self.finish()
    }

    /// Keeps its stdin open, for the children that share it.
    #[track_caller]
    pub fn wait_until_it_has_ended(&mut self) -> ExitStatus {
        let status = self.child.0.wait_timeout(HANG).unwrap();
        status.unwrap_or_else(|| panic!("the program hangs:\n{}", self.output()))
    }

    /// Sends a signal, such as `STOP`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Closes its stdin and waits for its end.
    #[track_caller]
    pub fn finish(mut self) -> Finished {
        self.stdin = None;
        let status = self.wait_until_it_has_ended();
        let (stdout, stderr) = (self.read(".stdout"), self.read(".stderr"));
        Finished { status, stdout, stderr, folder: self.folder }
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder().join(name)).unwrap()).into_owned()
    }
}

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    folder: TempDir,
}

impl Finished {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        self.exited_with(0)
    }

    #[track_caller]
    pub fn exited_with(self, code: i32) -> Self {
        let Self { status, stdout, stderr, .. } = &self;
        assert_eq!(status.code(), Some(code), "{status}\n{stdout}\n{stderr}");
        self
    }

    /// A file in the program's working folder, which lasts as long as `self`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// The calling test again, in a process of its own in which only `body` runs: the profiler's
/// state is global and starts once. Call it before anything else in the test.
pub fn isolated(body: impl FnOnce()) -> Program {
    const MARK: &str = "TESTKIT_ISOLATED";
    if std::env::var_os(MARK).is_some() {
        body();
        std::process::exit(0);
    }
    let test = std::thread::current();
    let options = [test.name().unwrap(), "--exact", "--nocapture", "--include-ignored"];
    Program::new(std::env::current_exe().unwrap()).args(options).env(MARK, "1")
}
