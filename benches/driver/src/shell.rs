//! Running other programs, and reading what they print.

use std::process::Command;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What the command prints. If it fails, the error has its complaints.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?}: {}\n{stderr}", output.status).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The first number after `label`. It may have commas between its thousands.
pub fn field(output: &str, label: &str) -> Result<f64> {
    let value = output.split_once(label).and_then(|(_, rest)| {
        rest.split(|c: char| !c.is_ascii_digit() && !".,".contains(c)).find(|word| !word.is_empty())
    });
    Ok(value.ok_or(format!("no {label:?} in: {}", ending(output)))?.replace(',', "").parse()?)
}

/// The last words of an output, on one line.
pub fn ending(output: &str) -> String {
    let line = output.split_whitespace().collect::<Vec<_>>().join(" ");
    line[line.floor_char_boundary(line.len().saturating_sub(240))..].to_owned()
}
