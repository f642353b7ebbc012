//! The calls that gather what all threads have recorded. One thread makes the call.

use std::hint::black_box;
use std::thread;
use std::time::Duration;

use anyprof::profile_scope;
use protocol::{OURS, State};

use crate::case::{Case, Load};

/// Longer than the window that the driver gives the flight recorder for these cases.
const FORGETTING: Duration = Duration::from_millis(60);

/// 10,000 zones, in 100 rows.
fn record() {
    let names: Vec<String> = (0..100).map(|i| format!("row {i}")).collect();
    for name in names.iter().cycle().take(10_000) {
        profile_scope!(name);
    }
}

fn record_a_fresh_window() {
    thread::sleep(FORGETTING);
    record();
}

fn save() {
    anyprof::save_trace("window.pftrace").expect("the flight recorder runs");
}

pub fn cases(state: State) -> Vec<Case> {
    let request = |event, prepare, run| Case {
        prepare,
        load: Load::Request,
        ..Case::new(event, OURS, run).outermost()
    };
    let take = request("take_report", record, repeat!(|_| black_box(anyprof::take_report())));
    let save = |prepare| request("save_trace", prepare, repeat!(|_| save()));
    match state {
        State::Flight => vec![save(record_a_fresh_window as fn())],
        State::Off => vec![take, save(record)],
        _ => vec![take],
    }
}
