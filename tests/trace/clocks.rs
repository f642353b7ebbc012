//! That the times are the system's, and stay right when the machine sleeps.

use testkit::or_skip;

use crate::perfetto::Trace;
use crate::{preloading, report, trace_of, tracing};

fn since_boot_ns() -> u64 {
    let uptime = std::fs::read_to_string("/proc/uptime").unwrap();
    (uptime.split(' ').next().unwrap().parse::<f64>().unwrap() * 1e9) as u64
}

#[test]
fn a_trace_says_where_it_lies_on_the_clock_of_system_traces() {
    const ROUNDING_NS: u64 = 20_000_000;
    let (before, trace, after) = (since_boot_ns(), trace_of(tracing("returns")), since_boot_ns());
    let trace = or_skip!(trace);
    let begin = trace.track("main").slice("outer").begin - trace.boot_ns.unwrap();
    assert!((before - ROUNDING_NS..after + ROUNDING_NS).contains(&begin));
}

#[test]
fn a_suspend_changes_the_length_of_no_zone() {
    let run = preloading(tracing("sleeps_between_zones"), "suspend").run().succeeded();
    let (report, trace) =
        (report(run.path("run.json")), or_skip!(Trace::read(run.path("run.pftrace"))));
    for (name, line) in ["before", "after"].into_iter().zip(run.stdout.lines()) {
        let (inside, outside) = line.split_once(' ').unwrap();
        let possible =
            inside.parse::<u64>().unwrap() * 99 / 100..outside.parse::<u64>().unwrap() * 101 / 100;
        let slice = trace.track("main").slice(name);
        let reported = report.zones.iter().find(|row| row.name == name).unwrap().total_ns;
        for length in [reported, slice.end.unwrap() - slice.begin] {
            assert!(possible.contains(&length), "{name}: {length} is not in {possible:?}");
        }
    }
    let main = trace.track("main");
    assert!(main.slice("after").begin - main.slice("before").begin > 1_000_000_000);
}
