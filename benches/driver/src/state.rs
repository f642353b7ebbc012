//! The states that a program can be in, and how to run one in each.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;

use crate::{Result, benches, builds, output_of, scratch};

pub const NSYS_VERSION: &str = "2026.1";
pub const TRACE_FILE: &str = "anyprof.pftrace";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Off,
    TracyIdle,
    NvtxIdle,
    Tracy,
    Nsys,
    Report,
    Trace,
}

use State::*;

impl State {
    pub const ALL: [Self; 7] = [Off, TracyIdle, NvtxIdle, Tracy, Nsys, Report, Trace];

    pub fn group(self) -> &'static str {
        ["off", "tracy-idle", "nvtx-idle", "tracy", "nsys", "report", "trace"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["off", "Tracy idle", "NVTX idle", "Tracy connected", "under nsys", "report", "trace"]
            [self as usize]
    }

    /// The one backend that is compiled in.
    pub fn feature(self) -> &'static str {
        match self {
            Off => "",
            TracyIdle | Tracy => "tracy",
            NvtxIdle | Nsys => "nvtx",
            Report | Trace => "recorder",
        }
    }

    pub fn program(self, name: &str) -> String {
        builds::folder(self.feature()).join(name).display().to_string()
    }

    /// Runs a command line in this state, with the tool if there is one, and returns its output.
    pub fn run(self, line: &[&str], variables: &[(&str, &str)]) -> Result<String> {
        let mut command = if self == Nsys { nsys()? } else { Command::new("env") };
        command.args(line).current_dir(scratch());
        // The user's own settings would change what is measured.
        for (name, _) in std::env::vars_os() {
            if ["ANYPROF", "TRACY_", "HOTPATH_"]
                .iter()
                .any(|ours| name.to_string_lossy().starts_with(ours))
            {
                command.env_remove(name);
            }
        }
        let port = free_port()?.to_string();
        command.env("TRACY_PORT", &port).env("HOTPATH_METRICS_SERVER_OFF", "1");
        command.envs(variables.iter().copied());
        match self {
            Tracy => captured(command.env("ANYPROF_TRACY_WAIT", "30s"), &port),
            Trace => {
                let _ = fs::remove_file(scratch().join(TRACE_FILE));
                output_of(command.env("ANYPROF_TRACE", TRACE_FILE))
            }
            _ => output_of(&mut command),
        }
    }
}

/// Below the ephemeral ports, where a viewer that keeps trying can end up connected to itself.
fn free_port() -> Result<u16> {
    let is_free = |&port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    Ok((28_086..28_186).find(is_free).ok_or("no free port from 28086 to 28185")?)
}

fn tool(name: &[&str]) -> Result<Command> {
    let path = output_of(Command::new(benches().join("../scripts/tools")).args(name))?;
    Ok(Command::new(path.trim()))
}

fn nsys() -> Result<Command> {
    let mut nsys = tool(&["nsys", NSYS_VERSION])?;
    nsys.args("profile -t nvtx -s none --cpuctxsw=none -f true -o report".split(' '));
    Ok(nsys)
}

/// Runs `program` with Tracy's capture tool connected to it.
fn captured(program: &mut Command, port: &str) -> Result<String> {
    let log = scratch().join("capture.log");
    let mut capture = tool(&["tracy"])?
        .args(["-a", "127.0.0.1", "-p", port, "-f", "-o", "capture.tracy"])
        .current_dir(scratch())
        .stdout(File::create(&log)?)
        .spawn()?;
    let output = output_of(program);
    // What is left for it to do is to compress a file that nobody reads.
    let _ = capture.kill();
    capture.wait()?;
    match fs::read_to_string(log)?.lines().find(|line| line.contains("failure")) {
        Some(failure) => Err(format!("Tracy's capture tool: {failure}").into()),
        None => output,
    }
}
