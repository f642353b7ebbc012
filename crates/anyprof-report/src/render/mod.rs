//! The report as text. A section or a column appears only when it has something to say.

mod call_tree;
mod lists;
mod remarks;

use std::fmt;

use self::call_tree::CallTree;
use crate::table::{Look, Tone};
use crate::tree::{Order, Tree, longest_first};
use crate::units::time;
use crate::{Ending, Report, RowKind, overhead, plots};

impl Report {
    /// The report as text. With `folds`, negligible rows are summed up in one line.
    pub fn render(&self, look: Look, folds: bool) -> String {
        self.render_in_order(look, folds, longest_first)
    }

    /// Like [`render`](Self::render), with siblings in another order.
    pub fn render_in_order(&self, look: Look, folds: bool, order: Order) -> String {
        let mut out = String::new();
        look.paragraph(&mut out, Tone::Heading, &self.title());

        let zones = self.zone_tree(folds, order);
        let distorted: Vec<_> = overhead::find(self).iter().map(|found| found.row).collect();
        let whole_ns = self.wall_ns;
        let main_tree =
            CallTree { rows: &self.zones, tree: &zones, whole_ns, distorted: &distorted };
        let mut tables = vec![main_tree.table("zone", look.width, folds)];
        for stream in &self.gpu {
            let tree = &Tree::ordered(&stream.zones, order);
            let whole_ns = tree.wall_ns(tree.roots());
            let stream_tree = CallTree { rows: &stream.zones, tree, whole_ns, distorted: &[] };
            tables.push(stream_tree.table(&stream.name, look.width, folds));
        }
        tables.push(lists::futures(&self.futures, look.width, folds, order));
        tables.push(lists::ranges(self, folds, order));
        tables.push(lists::lengths("frames", &self.frames, folds, order));
        let shown_series = (0..self.frames.len()).take(if folds { 8 } else { usize::MAX });
        tables.extend(shown_series.map(|series| lists::slow_frames(self, series, &zones, folds)));
        tables.push(lists::locks(&self.locks, &zones, folds));
        tables.push(lists::allocations(&self.zones, folds));
        tables.push(plots::table(&self.plots, look.width, folds));
        tables.iter().for_each(|table| table.write(&mut out, look));

        let notices = self.notices(folds);
        out += if notices.is_empty() { "" } else { "\n" };
        for notice in notices {
            look.paragraph(&mut out, notice.tone, &notice.text);
        }
        out
    }

    fn title(&self) -> String {
        let ending = match self.ending {
            Ending::Signal => {
                Some(format!("ended by {}", self.signal.as_deref().unwrap_or("a signal")))
            }
            Ending::Unfinished => Some("unfinished: the process was killed, or still runs".into()),
            Ending::Exit | Ending::Requested => None,
        };
        let parts = [
            Some(self.program.clone()),
            self.rank.map(|rank| format!("rank {rank}")),
            Some(match self.since_ns {
                0 => time(self.elapsed_ns),
                since_ns => format!("{} from {} on", time(self.elapsed_ns), time(since_ns)),
            }),
            (self.paused_ns > 0).then(|| format!("paused for {}", time(self.paused_ns))),
            Some(format!("{} thread{}", self.threads, if self.threads == 1 { "" } else { "s" })),
            ending,
            self.is_empty().then(|| "nothing to show".into()),
        ];
        format!("anyprof: {}", parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }

    /// The call tree, with every zone that another section names.
    fn zone_tree(&self, folds: bool, order: Order) -> Tree<'_> {
        let mut tree = Tree::ordered(&self.zones, order);
        for series in 0..self.frames.len() {
            let spikes = lists::spikes(self, series, folds);
            let causes = spikes.iter().flat_map(|frame| lists::named_causes(frame));
            causes.filter_map(|cause| cause.zone).for_each(|zone| tree.keep(zone));
        }
        // A tree of nothing but futures would only repeat their own table.
        let mut has_more = vec![!folds || self.futures.is_empty(); self.zones.len()];
        for (index, row) in self.zones.iter().enumerate().rev() {
            has_more[index] |= row.kind != RowKind::Future || !row.amounts.is_empty();
            if let Some(parent) = tree.parents[index] {
                has_more[parent] |= has_more[index];
            }
        }
        tree.retain_roots(|root| has_more[root]);
        tree
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Look::PLAIN, true))
    }
}
