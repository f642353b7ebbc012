//! What the compiler makes of a zone, and how long it takes.

use std::process::Command;
use std::time::Instant;

use protocol::State;
use tempfile::TempDir;

use crate::kit::cargo;
use crate::lab::Lab;
use crate::results::Section;
use crate::shell::{Result, output_of};
use crate::tables::{number, table};

pub fn code_size(lab: &Lab) -> Result<Section> {
    let mut rows = Vec::new();
    for (state, peer) in [
        (State::Off, None),
        (State::Tracy, Some("tracy-client")),
        (State::Nsys, Some("nvtx")),
        (State::Report, Some("puffin")),
    ] {
        let symbols =
            output_of(Command::new("nm").args(["-P", "-t", "d", &lab.program(state, "events")?]))?;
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
    Ok(Section::without_targets(table(
        "Machine code that one zone adds",
        "Feature|anyprof, bytes:|Peer|Peer, bytes:",
        rows,
    )))
}

pub fn build_time(_: &Lab) -> Result<Section> {
    let seconds = |features: &str| -> Result<f64> {
        let target = TempDir::new()?;
        let mut build = cargo("build --offline --package minimal --features");
        build.arg(features).arg("--target-dir").arg(target.path()).env("RUSTC_WRAPPER", "");
        let start = Instant::now();
        output_of(&mut build)?;
        Ok(start.elapsed().as_secs_f64())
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
    Ok(Section::without_targets(table(
        "Clean debug build with no backend",
        "Library|anyprof, s:|profiling, s:",
        rows,
    )))
}
