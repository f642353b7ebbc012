//! The tables of figures, as the manual shows them: with no word of targets.

use protocol::{OURS, State};

use crate::results::{Results, distinct};
use crate::tables::{number, table};

pub fn markdown(results: &Results) -> String {
    let mut text = results.origins.join("\n") + "\n" + &on_one_thread(results);
    for state in results.states().filter(|&state| state != State::Off) {
        text += &in_state(results, state);
    }
    text.extend(results.sections.iter().map(|section| section.markdown.as_str()));
    text
}

fn on_one_thread(results: &Results) -> String {
    let row = |event: &str| {
        let cell = |state| results.ns(state, event, OURS, 1).map_or_default(number);
        [event.to_owned()].into_iter().chain(results.states().map(cell)).collect()
    };
    let events = distinct(results.states().flat_map(|state| results.events(state)));
    let columns: String = results.states().map(|state| format!("|{}:", state.title())).collect();
    let title = "Every event on one thread, in nanoseconds";
    table(title, &format!("Event{columns}"), events.into_iter().map(row).collect())
}

/// Each event on each number of threads, with its peers below it.
fn in_state(results: &Results, state: State) -> String {
    let counts = results.thread_counts(state);
    let ends = distinct(counts.first().into_iter().chain(counts.last()));
    let mut rows = Vec::new();
    for event in results.events(state) {
        let timings = results.of(state).filter(|timing| timing.event == event);
        // Ours comes first.
        let whos = distinct(timings.map(|timing| (timing.who != OURS, timing.who.as_str())));
        if whos.len() == 1 && !state.records() {
            continue;
        }
        for (is_peer, who) in whos {
            let ns = |who, threads| results.ns(state, event, who, threads);
            let ratio = |&&threads: &&usize| {
                let both = ns(who, threads).zip(ns(OURS, threads)).filter(|_| is_peer);
                both.map_or_default(|(theirs, ours)| format!("{}x", number(theirs / ours)))
            };
            let mut row = vec![if is_peer { "" } else { event }.to_owned(), who.to_owned()];
            row.extend(counts.iter().map(|&threads| ns(who, threads).map_or_default(number)));
            row.extend(ends.iter().map(ratio));
            rows.push(row);
        }
    }
    let times: String = counts.iter().map(|threads| format!("|On {threads}:")).collect();
    let ratios: String = ends.iter().map(|n| format!("|Peer / anyprof on {n}:")).collect();
    let title = format!("Nanoseconds for each thread, by the number of threads: {}", state.title());
    table(&title, &format!("Event|Who{times}{ratios}"), rows)
}
