//! `--threads`: which threads did each row's work.

use anyprof_report::table::{Table, Tone};
use anyprof_report::units::{count, share, time};
use anyprof_report::{Branch, Report, ThreadShare, Tree};

use super::View;

fn name_of(thread: &ThreadShare) -> String {
    match thread.threads {
        others if thread.is_rest => format!("{others} other threads"),
        0 | 1 => thread.name.clone(),
        several => format!("{} ({several} in turn)", thread.name),
    }
}

/// The call tree. A row that ran on several threads is followed by a line for each.
pub fn table(report: &Report, view: &View, width: usize) -> Result<Table, String> {
    let rows = &report.zones;
    if !rows.is_empty() && rows.iter().all(|row| row.by_thread.is_empty()) {
        return Err("a version 1 report has no figures for each thread: record it again".into());
    }
    let headings = ["zone", "calls", "wall", "busy", "of busy", "imbalance", "thread"];
    let mut table = Table::new(&headings, &[4, 1, 2]).ending_in_text();
    let tree = Tree::ordered(rows, view.order());
    let labels = tree.labels();
    for Branch { indent, parent, rows: shown, is_aside } in tree.branches(width, view.folds()) {
        let index = match shown[..] {
            [] => {
                let own = time(parent.map_or(0, |parent| rows[parent].self_wall_ns));
                table.row(Tone::Aside, &[indent + "(self)", String::new(), own]);
                continue;
            }
            [index] if !is_aside => index,
            _ => {
                table.row(Tone::Aside, &[format!("{indent}({} more)", shown.len())]);
                continue;
            }
        };
        let row = &rows[index];
        let (only, several) = match &row.by_thread[..] {
            [only] => (name_of(only), &[][..]),
            several => (String::new(), several),
        };
        let imbalance = row.imbalance().map_or(String::new(), |(_, ratio)| format!("{ratio:.2}x"));
        let (name, blank) = (format!("{indent}{}", labels[index]), String::new);
        let (calls, wall, busy) = (count(row.calls), time(row.wall_ns), time(row.total_ns));
        table.row(Tone::Plain, &[name, calls, wall, busy, blank(), imbalance, only]);

        let stem = indent.replace('├', "│").replace(|it| it != '│', " ");
        for thread in several {
            let (calls, busy) = (count(thread.calls), time(thread.busy_ns));
            let part = share(thread.busy_ns, row.total_ns);
            let cells = [stem.clone(), calls, blank(), busy, part, blank(), name_of(thread)];
            table.row(Tone::Aside, &cells);
        }
    }
    Ok(table)
}
