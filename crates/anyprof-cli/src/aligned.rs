//! Matches the rows of several reports by their path of names, since lines move between builds.

use std::collections::HashMap;

use anyprof_report::{Report, Row};

/// One of a report's tables, in all the reports at once.
pub struct Section {
    /// `zone`, `range`, `frames`, or the name of a GPU stream.
    pub heading: String,
    /// Each path that some report has, parents first. Only the name and the depth are set.
    pub rows: Vec<Row>,
    /// By row and report: the calls and the total time, if the report has the row.
    pub figures: Vec<Vec<Option<(u64, u64)>>>,
}

pub fn sections(reports: &[Report]) -> Vec<Section> {
    let mut streams: Vec<_> =
        reports.iter().flat_map(|report| &report.gpu).map(|stream| &stream.name).collect();
    streams.sort();
    streams.dedup();

    let mut sections = vec![align("zone", reports.iter().map(|report| &report.zones[..]))];
    for name in streams {
        let streams =
            reports.iter().map(|report| report.gpu.iter().find(|stream| stream.name == *name));
        sections.push(align(
            name,
            streams.map(|stream| stream.map_or(&[][..], |stream| &stream.zones)),
        ));
    }
    sections.push(align("range", reports.iter().map(|report| &report.ranges[..])));
    sections.push(align("frames", reports.iter().map(|report| &report.frames[..])));
    sections
}

struct Path<'a> {
    name: &'a str,
    children: Vec<usize>,
    figures: Vec<Option<(u64, u64)>>,
}

fn align<'a>(heading: &str, tables: impl ExactSizeIterator<Item = &'a [Row]>) -> Section {
    let count = tables.len();
    let path = |name| Path { name, children: Vec::new(), figures: vec![None; count] };
    let mut paths = vec![path("")];
    let mut by_parent = HashMap::new();
    for (report, rows) in tables.enumerate() {
        let mut ancestors = vec![0];
        for row in rows {
            ancestors.truncate(row.depth as usize + 1);
            let parent = ancestors[ancestors.len() - 1];
            let index = *by_parent.entry((parent, &row.name)).or_insert_with(|| {
                let index = paths.len();
                paths.push(path(&row.name));
                paths[parent].children.push(index);
                index
            });
            let (calls, ns) = paths[index].figures[report].get_or_insert((0, 0));
            (*calls, *ns) = (calls.saturating_add(row.calls), ns.saturating_add(row.total_ns));
            ancestors.push(index);
        }
    }

    let mut section =
        Section { heading: heading.to_owned(), rows: Vec::new(), figures: Vec::new() };
    let mut pending: Vec<_> = paths[0].children.iter().rev().map(|&root| (root, 0)).collect();
    while let Some((index, depth)) = pending.pop() {
        let Path { name, children, figures } = &mut paths[index];
        section.rows.push(Row { name: name.to_string(), depth, ..Row::default() });
        section.figures.push(std::mem::take(figures));
        pending.extend(children.iter().rev().map(|&child| (child, depth + 1)));
    }
    section
}
