//! Builds the programs, and measures the builds themselves.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use crate::state::State;
use crate::tables::{number, table};
use crate::{Result, benches, output_of, scratch};

fn cargo(arguments: &str) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(benches()).args(arguments.split(' '));
    cargo
}

/// Where the programs with this backend are kept, since each build overwrites the last.
pub fn folder(feature: &str) -> PathBuf {
    benches().join(format!("target/programs/with-{feature}"))
}

/// Builds once for each backend, so that dispatch is what an application with that one gets.
pub fn build(features: BTreeSet<&str>) -> Result<()> {
    for feature in features {
        eprintln!("building with features [{feature}]");
        let mut build = cargo("build --release --package programs --target-dir target");
        output_of(build.args(["--features", feature]))?;
        fs::create_dir_all(folder(feature))?;
        let programs = ["events", "solver", "workload", "accuracy", "long_run"];
        for program in &programs[..if feature == "recorder" { 5 } else { 3 }] {
            fs::copy(
                benches().join("target/release").join(program),
                folder(feature).join(program),
            )?;
        }
    }
    Ok(())
}

pub fn code_size() -> Result<String> {
    let mut rows = Vec::new();
    for (state, peer) in [
        (State::Off, None),
        (State::Tracy, Some("tracy-client")),
        (State::Nsys, Some("nvtx")),
        (State::Report, Some("puffin")),
    ] {
        let symbols =
            output_of(Command::new("nm").args(["-P", "-t", "d", &state.program("events")]))?;
        let size = |who: &str| -> Result<i64> {
            let name = format!("code_size_{who} ");
            let line = symbols.lines().find(|line| line.starts_with(&name));
            Ok(line
                .and_then(|line| line.split(' ').nth(3))
                .ok_or(format!("no symbol {name}"))?
                .parse()?)
        };
        let added = |who| -> Result<String> { Ok((size(who)? - size("plain")?).to_string()) };
        rows.push(match peer {
            Some(peer) => {
                vec![state.feature().into(), added("anyprof")?, peer.into(), added("peer")?]
            }
            None => vec!["none".into(), added("anyprof")?, String::new(), String::new()],
        });
    }
    Ok(table("Machine code that one zone adds", "Feature|anyprof, bytes:|Peer|Peer, bytes:", rows))
}

pub fn build_time() -> Result<String> {
    let seconds = |features: &str| -> Result<f64> {
        let target = scratch().join("clean-build");
        let mut build = cargo("build --offline --package minimal --features");
        build.arg(features).arg("--target-dir").arg(&target).env("RUSTC_WRAPPER", "");
        let start = Instant::now();
        output_of(&mut build)?;
        let elapsed = start.elapsed();
        fs::remove_dir_all(target)?;
        Ok(elapsed.as_secs_f64())
    };
    output_of(&mut cargo("fetch"))?;
    let mut rows = Vec::new();
    for (title, ours, theirs) in [
        ("macros only", "anyprof", "profiling"),
        ("with the attribute", "anyprof,attribute", "profiling,attribute"),
    ] {
        let (mut our_best, mut their_best) = (f64::MAX, f64::MAX);
        for _ in 0..2 {
            our_best = our_best.min(seconds(ours)?);
            their_best = their_best.min(seconds(theirs)?);
        }
        rows.push(vec![title.into(), number(our_best), number(their_best)]);
    }
    Ok(table("Clean debug build with no backend", "Library|anyprof, s:|profiling, s:", rows))
}
