//! Markdown tables.

use crate::events::{OURS, Timing, find};
use crate::state::State;
use crate::targets::{Target, ceiling, verdict};

/// About three significant digits.
pub fn number(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

/// `columns` are separated by `|`. One that ends in `:` is aligned to the right.
pub fn table(title: &str, columns: &str, rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let heads = columns.split('|').map(|head| head.trim_end_matches(':').to_owned()).collect();
    let rule = |head: &str| if head.ends_with(':') { "---:" } else { "---" }.to_owned();
    let lines = [heads, columns.split('|').map(rule).collect()].into_iter().chain(rows);
    let lines: String =
        lines.map(|cells: Vec<String>| format!("| {} |\n", cells.join(" | "))).collect();
    format!("\n### {title}\n\n{lines}")
}

pub fn of_events(timings: &[Timing]) -> String {
    let (mut with_target, mut without) = (Vec::new(), Vec::new());
    for timing @ Timing { state, event, who, ns } in timings {
        let Some(ours) = find(timings, *state, event, OURS) else { continue };
        let mut row = vec![state.title().to_owned(), event.clone(), number(ours)];
        if who == OURS {
            if let Some(most) = ceiling(*state, event) {
                row.resize(6, String::new());
                row.push(verdict(&format!("< {most} ns"), ours < most));
                with_target.push(row);
            }
            continue;
        }
        row.extend([who.clone(), number(*ns), format!("{}x", number(ns / ours))]);
        match Target::of(timing) {
            Some(target) => {
                row.push(target.judge(ours, *ns));
                with_target.push(row);
            }
            None => without.push(row),
        }
    }
    let columns = "State|Event|anyprof, ns:|Peer|Peer, ns:|Peer / anyprof:";
    table("Targets", &format!("{columns}|Target"), with_target)
        + &every_event(timings)
        + &table("Other comparisons", columns, without)
}

fn every_event(timings: &[Timing]) -> String {
    let mut states: Vec<State> = timings.iter().map(|timing| timing.state).collect();
    states.dedup();
    let mut events: Vec<&str> = timings.iter().map(|timing| timing.event.as_str()).collect();
    events.sort_unstable();
    events.dedup();
    let row = |event: &str| {
        let cell = |&state| find(timings, state, event, OURS).map(number).unwrap_or_default();
        [event.to_owned()].into_iter().chain(states.iter().map(cell)).collect()
    };
    let columns: String = states.iter().map(|state| format!("|{}:", state.title())).collect();
    let rows = events.into_iter().map(row).collect();
    table("Every event in every state, in nanoseconds", &format!("Event{columns}"), rows)
}
