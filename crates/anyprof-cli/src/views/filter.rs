//! `--filter`: which rows to show.

use anyprof_report::{Report, Row, Tree};
use wildmatch::WildMatch;

/// Patterns that pick rows, and patterns that hide them.
#[derive(Default)]
pub struct Filter {
    typed: String,
    picked: Vec<Pattern>,
    hidden: Vec<Pattern>,
}

struct Pattern {
    whole: WildMatch,
    /// For names. Without a wildcard, any part of a name will do.
    loose: WildMatch,
}

impl Pattern {
    fn new(text: &str) -> Self {
        let loose = if text.contains('*') { text.to_owned() } else { format!("*{text}*") };
        let [whole, loose] = [text, &loose].map(WildMatch::new_case_insensitive);
        Self { whole, loose }
    }

    fn matches(&self, row: &Row) -> bool {
        let qualified = format!("{}::{}", row.module, row.name);
        let modules = qualified[..row.module.len() + 2].match_indices("::");
        let modules = modules.map(|(end, _)| &qualified[..end]);
        let groups = [row.category.as_deref(), row.domain.as_deref(), Some(&qualified)];
        self.loose.matches(&row.name)
            || modules.chain(groups.into_iter().flatten()).any(|it| self.whole.matches(it))
    }
}

/// Drops the items whose flag is false.
pub fn retain<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut flags = kept.iter();
    items.retain(|_| flags.next() == Some(&true));
}

impl Filter {
    /// Each argument holds patterns between commas. One with a leading `-` hides.
    pub fn new(arguments: &[String]) -> Self {
        let mut filter = Self { typed: arguments.join(","), ..Self::default() };
        for text in filter.typed.split(',').map(str::trim).filter(|text| !text.is_empty()) {
            match text.strip_prefix('-') {
                Some(text) => filter.hidden.push(Pattern::new(text)),
                None => filter.picked.push(Pattern::new(text)),
            }
        }
        filter
    }

    /// Whether it shows only certain rows.
    pub fn picks(&self) -> bool {
        !self.picked.is_empty()
    }

    /// An error if the filter left nothing, which is most often a typing mistake.
    pub fn ensure_some(&self, has_rows: bool) -> Result<(), String> {
        if has_rows || !self.picks() {
            Ok(())
        } else {
            Err(format!("no row matches {:?}", self.typed))
        }
    }

    /// For things that have only a name.
    pub fn keeps_name(&self, name: &str) -> bool {
        let any = |patterns: &[Pattern]| patterns.iter().any(|it| it.loose.matches(name));
        (!self.picks() || any(&self.picked)) && !any(&self.hidden)
    }

    /// For each row, whether it stays. A picked row keeps its callers and all under it, and a hidden
    /// one takes all under it along.
    pub fn kept(&self, rows: &[Row]) -> Vec<bool> {
        let parents = Tree::new(rows).parents;
        let inherited = |patterns: &[Pattern]| {
            let mut flags: Vec<bool> = Vec::with_capacity(rows.len());
            for (row, parent) in rows.iter().zip(&parents) {
                let above = parent.is_some_and(|parent| flags[parent]);
                flags.push(above || patterns.iter().any(|pattern| pattern.matches(row)));
            }
            flags
        };
        let flags = inherited(&self.picked).into_iter().zip(inherited(&self.hidden));
        let mut kept: Vec<_> =
            flags.map(|(picked, hidden)| (picked || !self.picks()) && !hidden).collect();
        for (index, parent) in parents.into_iter().enumerate().rev() {
            if let Some(parent) = parent {
                kept[parent] |= kept[index];
            }
        }
        kept
    }

    /// Drops rows, and returns the new index of each that stays.
    fn thin(&self, rows: &mut Vec<Row>) -> Vec<Option<usize>> {
        let (kept, mut indices) = (self.kept(rows), 0..);
        retain(rows, &kept);
        kept.into_iter().map(|is_kept| if is_kept { indices.next() } else { None }).collect()
    }

    pub fn apply(&self, report: &mut Report) {
        let (zones, series) = (self.thin(&mut report.zones), self.thin(&mut report.frames));
        let streams = report.gpu.iter_mut().map(|stream| &mut stream.zones);
        for rows in streams.chain([&mut report.futures, &mut report.ranges]) {
            self.thin(rows);
        }
        report.plots.retain(|plot| self.keeps_name(&plot.name));
        report.locks.retain(|lock| self.keeps_name(&lock.name));

        // Slow frames and locks point at rows by index.
        let follow = |indices: &[Option<usize>], index: &mut usize| {
            indices.get(*index).copied().flatten().map(|new| *index = new).is_some()
        };
        let follow_zone = |zone: &mut Option<_>| zone.as_mut().is_none_or(|it| follow(&zones, it));
        report.slow_frames.retain_mut(|frame| {
            frame.causes.retain_mut(|cause| follow_zone(&mut cause.zone));
            follow(&series, &mut frame.series)
        });
        for lock in &mut report.locks {
            lock.holders.retain_mut(|holder| follow_zone(&mut holder.zone));
        }
    }
}
