//! The chart: what one zone costs in each state, beside the peers.

use protocol::{OURS, PLAIN_WRITE, State};

use crate::results::{Results, Timing};
use crate::tables::number;

const WIDTH: u32 = 820;
const BARS_LEFT: u32 = 340;
const LONGEST_BAR: f64 = 400.0;
const ROW: u32 = 22;

/// Each state on one thread, and those with a tool or a file also on the most threads.
fn panels(results: &Results) -> Vec<(State, usize)> {
    use State::*;
    let single = [TracyIdle, NvtxIdle, Report, Exact, Trace, Tracy, Nsys].map(|state| (state, 1));
    let most = |state| Some((state, results.thread_counts(state).pop().filter(|&n| n > 1)?));
    let mut panels: Vec<_> = [Trace, Tracy, Nsys].into_iter().filter_map(most).collect();
    panels.extend(single);
    panels.retain(|&(state, threads)| results.ns(state, "zone", OURS, threads).is_some());
    panels.sort();
    panels
}

pub fn svg(results: &Results) -> String {
    let mut body = String::new();
    let mut y = 62;
    for (state, threads) in panels(results) {
        let is_shown = |timing: &&Timing| {
            let is_baseline =
                ["empty loop", "two clock reads", PLAIN_WRITE].contains(&&*timing.who);
            timing.event == "zone" && timing.threads == threads && !is_baseline
        };
        let mut bars: Vec<_> = results.of(state).filter(is_shown).collect();
        let title = match (state, threads) {
            (State::Report, _) => "report, tiny hot zone".to_owned(),
            (_, 1) => state.title().to_owned(),
            _ => format!("{}, {threads} threads", state.title()),
        };
        bars.sort_by(|a, b| a.ns.total_cmp(&b.ns));
        let longest = bars.last().map_or(1.0, |bar| bar.ns);
        body += &format!("<text x='16' y='{}' font-weight='bold'>{title}</text>\n", y + 13);
        for Timing { who, ns, .. } in bars {
            let length = (LONGEST_BAR * ns / longest).ceil() as u32;
            let color = if who == OURS { "#0969da" } else { "#afb8c1" };
            let (baseline, name_end, value_start) = (y + 13, BARS_LEFT - 8, BARS_LEFT + length + 6);
            body += &format!(
                "<text x='{name_end}' y='{baseline}' text-anchor='end'>{who}</text>\
                 <rect x='{BARS_LEFT}' y='{y}' width='{length}' height='17' fill='{color}'/>\
                 <text x='{value_start}' y='{baseline}'>{} ns</text>\n",
                number(*ns)
            );
            y += ROW;
        }
        y += ROW / 2 + 4;
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{y}' \
         viewBox='0 0 {WIDTH} {y}' font-family='sans-serif' font-size='13' fill='#1f2328'>\n\
         <rect width='{WIDTH}' height='{y}' fill='white'/>\n\
         <text x='16' y='26' font-size='16' font-weight='bold'>The cost of one zone</text>\n\
         <text x='16' y='45' fill='#59636e'>Shorter is better. Each group has its own scale.</text>\n\
         {body}</svg>\n"
    )
}
