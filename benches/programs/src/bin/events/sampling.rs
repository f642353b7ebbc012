//! Takes one sample, and checks that its events were recorded.

use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use protocol::{OURS, PLAIN_WRITE, Sample, State, TRACE_FILE};

use crate::case::{Case, Load};
use crate::crew::{Crew, Job, Stint};

/// The begin and the end of a zone cannot take less of a trace.
const LEAST_ZONE_BYTES: u64 = 8;

/// The sample, and after one that wrote to the trace also that of a plain write.
pub fn take(
    crew: &Crew,
    state: State,
    round: u32,
    case: Case,
    threads: usize,
) -> io::Result<Vec<Sample>> {
    let events = case.events(state);
    let is_request = case.load == Load::Request;
    let is_delivered = state.includes_delivery() && !is_request && !case.is_untraced;
    let warm_up = match case.event {
        // A sample that includes delivery would also pay for these.
        _ if is_delivered || is_request => 0,
        // Under nsys a site's first 16 zones are live.
        "zone at 1000 sites" if round == 0 => 20_000,
        // A site has to prove hot, and the coarse clock's thread has to wake.
        _ if state == State::Report && case.leaves_zone && case.load != Load::Heavy => 50_000,
        _ => events / 4,
    };
    let flushes = is_delivered && case.who == OURS;
    let is_written = flushes && state == State::Trace;
    if is_written {
        anyprof::flush();
    }
    let trace_bytes =
        || if is_written { fs::metadata(TRACE_FILE).map(|file| file.len()) } else { Ok(0) };
    let bytes_before = trace_bytes()?;

    let stints = crew.run(Job { case, threads, warm_up, events, flushes });

    let time = if is_delivered { first_to_last(&stints) } else { mean(&stints) };
    let per_event = |time: Duration| time.as_secs_f64() * 1e9 / events as f64;
    let zones = u64::from(case.leaves_zone) * (warm_up + events) * threads as u64;
    let bytes = trace_bytes()? - bytes_before;
    let is_whole = !is_written || bytes >= LEAST_ZONE_BYTES * zones;
    let mut samples = vec![Sample {
        round,
        event: case.event.into(),
        who: case.who.into(),
        threads,
        ns: per_event(time),
        zones,
        is_valid: is_whole && anyprof::is_recording() == state.records(),
    }];
    if is_written {
        // Nobody reads the trace, and all its samples together would take gigabytes.
        File::options().write(true).open(TRACE_FILE)?.set_len(0)?;
        let ns = per_event(plain_write(bytes)?);
        samples.push(Sample { who: PLAIN_WRITE.into(), ns, zones: 0, ..samples[0].clone() });
    }
    if state == State::Tracy {
        // Each sample finds Tracy's queues empty, and so pays for nobody else's events.
        anyprof::flush();
    }
    Ok(samples)
}

fn mean(stints: &[Stint]) -> Duration {
    stints.iter().map(|stint| stint.end - stint.start).sum::<Duration>() / stints.len() as u32
}

fn first_to_last(stints: &[Stint]) -> Duration {
    let first = stints.iter().map(|stint| stint.start).min();
    let last = stints.iter().map(|stint| stint.end).max();
    last.zip(first).map_or_default(|(last, first)| last - first)
}

/// How long it takes to write that many bytes, in pieces of the size that the trace uses.
///
/// Like the trace, the file is emptied and used again: on some file systems, the first write to a
/// new one takes 100 ms.
fn plain_write(bytes: u64) -> io::Result<Duration> {
    static FILE: LazyLock<io::Result<File>> =
        LazyLock::new(|| File::options().append(true).create(true).open("plain-write"));
    let mut file = FILE.as_ref().map_err(io::Error::kind)?;
    let piece = vec![1; 128 << 10];
    let start = Instant::now();
    for offset in (0..bytes as usize).step_by(piece.len()) {
        file.write_all(&piece[..piece.len().min(bytes as usize - offset)])?;
    }
    let time = start.elapsed();
    file.set_len(0)?;
    Ok(time)
}
