//! The chart: what one zone costs in each state, beside the peers.

use crate::events::{OURS, Timing};
use crate::state::State;
use crate::tables::number;

const WIDTH: u32 = 760;
const BARS_LEFT: u32 = 280;
const LONGEST_BAR: f64 = 400.0;
const ROW: u32 = 22;

pub fn svg(timings: &[Timing]) -> String {
    let mut body = String::new();
    let mut y = 62;
    for state in State::ALL.into_iter().filter(|&state| state != State::Off) {
        let is_shown = |timing: &&Timing| timing.state == state && timing.event == "zone";
        let mut bars: Vec<_> = timings.iter().filter(is_shown).collect();
        bars.sort_by(|a, b| a.ns.total_cmp(&b.ns));
        let longest = bars.last().map_or(1.0, |bar| bar.ns);
        body +=
            &format!("<text x='16' y='{}' font-weight='bold'>{}</text>\n", y + 13, state.title());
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
