//! The time and the memory that a whole process needs.

use protocol::State;

use crate::lab::{Lab, Run, Setup};
use crate::shell::{Result, field};

pub fn peak_megabytes(output: &str) -> Result<f64> {
    Ok(field(output, "VmHWM:")? * 1024.0 / 1e6)
}

/// A run whose output ends with the process's times. A shell times it, to leave out the tool's own.
pub fn timed(lab: &Lab, state: State, name: &'static str, arguments: &[&str]) -> Result<Run> {
    let script =
        r#"exec 2>&1; LC_ALL=C TIMEFORMAT="wall: %R user seconds: %U kernel: %S"; time "$@""#;
    let program = lab.program(state, name)?;
    let line = [&["bash", "-c", script, "-", &program], arguments].concat();
    lab.run(state, &line, &Setup::default())?.succeeded()
}

pub struct Usage {
    pub process_ms: f64,
    pub first_event_ms: f64,
    pub work_ms: f64,
    pub megabytes: f64,
}

/// The shortest times and the largest memory of several runs.
pub fn usage(lab: &Lab, state: State, workload: &str, size: u64, runs: u32) -> Result<Usage> {
    let mut usage =
        Usage { process_ms: f64::MAX, first_event_ms: f64::MAX, work_ms: f64::MAX, megabytes: 0.0 };
    for _ in 0..runs {
        let output = timed(lab, state, "workload", &[workload, &size.to_string()])?.output;
        usage.process_ms = usage.process_ms.min(1e3 * field(&output, "wall:")?);
        usage.first_event_ms = usage.first_event_ms.min(field(&output, "first event:")?);
        usage.work_ms = usage.work_ms.min(field(&output, "work:")?);
        usage.megabytes = usage.megabytes.max(peak_megabytes(&output)?);
    }
    Ok(usage)
}
