//! The tables of figures: all of them, and the selection that the manual shows.

use protocol::{OURS, PLAIN_WRITE, State};

use crate::results::{Results, Timing, distinct};
use crate::tables::{number, table};

pub fn markdown(results: &Results) -> String {
    let mut text = results.origins.join("\n") + "\n" + &on_one_thread(results);
    for state in results.states().filter(|&state| state != State::Off) {
        text += &in_state(results, state);
    }
    text.extend(results.sections.iter().map(|section| section.markdown.as_str()));
    text
}

/// For the manual: everything on one thread, and the groups that are no state.
pub fn of_one_thread(results: &Results) -> String {
    let mut text =
        results.origins.join("\n") + "\n" + &on_one_thread(results) + &beside_peers(results);
    text.extend(results.sections.iter().map(|section| section.markdown.as_str()));
    text
}

fn is_peer(who: &str) -> bool {
    ![OURS, PLAIN_WRITE, "empty loop"].contains(&who)
}

fn beside_peers(results: &Results) -> String {
    let mut rows = Vec::new();
    for state in results.states() {
        let is_shown = |Timing { event, who, .. }: &Timing| {
            let is_headline = ["zone", "formatted log"].contains(&event.as_str());
            is_peer(who) && (state.records() || is_headline && who != "two clock reads")
        };
        for peer in results.of(state).filter(|it| it.threads == 1 && is_shown(it)) {
            let Some(ours) = results.ns(state, &peer.event, OURS, 1) else { continue };
            let (event, ratio) = (peer.event.clone(), format!("{}x", number(peer.ns / ours)));
            rows.push(vec![
                state.title().into(),
                event,
                number(ours),
                peer.who.clone(),
                number(peer.ns),
                ratio,
            ]);
        }
    }
    table("Beside the peers", "State|Event|anyprof, ns:|Peer|Peer, ns:|Peer / anyprof:", rows)
}

/// For the manual: the main events on each number of threads, with the fastest peer of each.
pub fn of_many_threads(results: &Results, counts: &[usize]) -> String {
    const EVENTS: [&str; 10] = [
        "zone",
        "parent: on another thread",
        "zone and named value",
        "future",
        "range",
        "frame",
        "plot",
        "warning",
        "Mutex",
        "span via install()",
    ];
    let mut rows = Vec::new();
    for state in results.states().filter(|state| state.records()) {
        for event in EVENTS {
            let row = |who: &str| {
                let times =
                    counts.iter().map(|&n| results.ns(state, event, who, n).map_or_default(number));
                [state.title(), event, who].map(String::from).into_iter().chain(times).collect()
            };
            let is_rival = |who: &str| is_peer(who) && !["two clock reads", "std"].contains(&who);
            let timings = results
                .of(state)
                .filter(|it| it.event == event && Some(&it.threads) == counts.last());
            let rival = timings.filter(|it| is_rival(&it.who)).min_by(|a, b| a.ns.total_cmp(&b.ns));
            rows.extend([OURS].into_iter().chain(rival.map(|it| it.who.as_str())).map(row));
        }
    }
    let times: String = counts.iter().map(|threads| format!("|On {threads}:")).collect();
    let title = "Nanoseconds for each thread, by the number of threads";
    results.origins.join("\n") + "\n" + &table(title, &format!("State|Event|Who{times}"), rows)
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
