//! Lines up the rows of many reports.
//!
//! All reports share one tree of [`Paths`], and each keeps only a short list of [`Figures`] that
//! point into it. Memory therefore grows with the rows that were read, even if no two ranks have a
//! name in common.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use anyprof_report::units::portion;
use anyprof_report::{Ending, Report, Row, Tree};

pub type SiteId = usize;
pub type PathId = usize;

/// The root of the call tree, which stands for the whole run. Its site has the same number.
pub const WHOLE_RUN: PathId = 0;

/// One of a report's tables.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Section {
    Zones,
    Gpu(Rc<str>),
    Futures,
    Ranges,
    Frames,
}

impl Section {
    pub fn heading(&self) -> &str {
        match self {
            Self::Zones => "zone",
            Self::Gpu(stream) => stream,
            Self::Futures => "future",
            Self::Ranges => "range",
            Self::Frames => "frames",
        }
    }

    /// Whether its rows have self times that add up.
    pub fn is_call_tree(&self) -> bool {
        matches!(self, Self::Zones | Self::Gpu(_))
    }
}

/// A macro call in the source, or the root of a section.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub section: Section,
    /// `None` for a root.
    pub name: Option<Box<str>>,
    pub domain: Option<Box<str>>,
    /// The file and the line, if [`Paths`] keeps them and the report has them.
    pub place: Option<(Box<str>, u32)>,
}

/// A site under its callers.
pub struct CallPath {
    /// Always a lower number. Only the root of a section has none.
    pub parent: Option<PathId>,
    pub site: SiteId,
}

/// What one process measured at one path, in nanoseconds. The fields follow those of [`Row`].
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub path: PathId,
    pub calls: u64,
    pub threads: u64,
    pub wall: u64,
    pub self_wall: u64,
    /// Its part of its parent's wall time.
    pub share: u64,
    pub busy: u64,
    /// Its busy time, scaled down by as much as its caller's threads overlap: about what the run
    /// would save without it.
    pub weight: u64,
    pub wall_error: u64,
    pub busy_error: u64,
    pub p50: u64,
    pub p99: u64,
    pub max: u64,
    /// Whether it lies under a root that ran at the same time as others, as a worker's zone does
    /// that was given no `parent:`.
    pub is_alongside: bool,
}

/// One report, less its names.
pub struct Process {
    pub file: String,
    pub program: String,
    pub rank: Option<u32>,
    pub job: Option<String>,
    pub job_size: Option<u32>,
    /// Version 1 has none.
    pub started_unix_ns: Option<u64>,
    pub elapsed_ns: u64,
    pub ending: Ending,
    /// A path comes twice where two sites of one name were not kept apart.
    pub figures: Vec<Figures>,
}

/// Every path that some report has.
pub struct Paths {
    pub sites: Vec<Rc<Site>>,
    /// By site: the module and the category of its first row, which filters match.
    pub groups: Vec<(Box<str>, Option<Box<str>>)>,
    pub all: Vec<CallPath>,
    keeps_places: bool,
    site_ids: HashMap<Rc<Site>, SiteId>,
    path_ids: HashMap<(Option<PathId>, SiteId), PathId>,
}

impl Paths {
    /// Matches rows by name alone, since lines move between builds.
    pub fn by_name() -> Self {
        Self::new(false)
    }

    /// Keeps sites at different places apart, for a caller that matches them itself.
    pub fn by_place() -> Self {
        Self::new(true)
    }

    fn new(keeps_places: bool) -> Self {
        let (site_ids, path_ids) = Default::default();
        let mut paths =
            Self { sites: vec![], groups: vec![], all: vec![], keeps_places, site_ids, path_ids };
        paths.intern(&Section::Zones, None);
        paths
    }

    pub fn site(&self, path: PathId) -> &Site {
        &self.sites[self.all[path].site]
    }

    /// The path of a row under its parent, or else the section's root.
    fn intern(&mut self, section: &Section, child: Option<(PathId, &Row)>) -> PathId {
        let (parent, row) = child.unzip();
        let has_place = |row: &&Row| self.keeps_places && row.line != 0;
        let site = Site {
            section: section.clone(),
            name: row.map(|row| row.name.as_str().into()),
            domain: row.and_then(|row| row.domain.as_deref()).map(Box::from),
            place: row.filter(has_place).map(|row| (row.file.as_str().into(), row.line)),
        };
        let site = *self.site_ids.entry(Rc::new(site)).or_insert_with_key(|site| {
            let group = |row: &Row| (row.module[..].into(), row.category.as_deref().map(Box::from));
            self.groups.push(row.map(group).unwrap_or_default());
            self.sites.push(Rc::clone(site));
            self.sites.len() - 1
        });
        *self.path_ids.entry((parent, site)).or_insert_with(|| {
            self.all.push(CallPath { parent, site });
            self.all.len() - 1
        })
    }

    /// Adds a report's paths, and returns its figures.
    pub fn add(&mut self, file: &Path, report: &Report) -> Process {
        let mut figures = vec![Figures {
            path: WHOLE_RUN,
            calls: 1,
            threads: 1,
            wall: report.elapsed_ns,
            busy: report.elapsed_ns,
            self_wall: report.elapsed_ns.saturating_sub(report.wall_ns),
            ..Figures::default()
        }];
        let streams = report.gpu.iter().map(|gpu| (Section::Gpu(gpu.name[..].into()), &gpu.zones));
        let tables = [
            (Section::Zones, &report.zones),
            (Section::Futures, &report.futures),
            (Section::Ranges, &report.ranges),
            (Section::Frames, &report.frames),
        ];
        for (section, rows) in tables.into_iter().chain(streams) {
            let tree = Tree::new(rows);
            let overlap_ns = tree.wall_ns(tree.roots()).saturating_sub(report.wall_ns);
            let leading = tree.roots().iter().map(|&root| &rows[root]).find(|it| it.threads <= 1);
            let (root, first) = (self.intern(&section, None), figures.len());
            for ((row, parent), share) in rows.iter().zip(&tree.parents).zip(tree.shares_ns()) {
                let parent = parent.map(|parent| figures[first + parent]);
                let path = self.intern(&section, Some((parent.map_or(root, |it| it.path), row)));
                let is_alongside = match parent {
                    Some(parent) => parent.is_alongside,
                    None => section == Section::Zones && is_workers_root(row, leading, overlap_ns),
                };
                figures.push(Figures { path, share, is_alongside, ..Figures::of(row) });
            }
            let covered_ns = if section == Section::Zones { report.wall_ns } else { u64::MAX };
            weigh(&tree, covered_ns, &mut figures[first..]);
        }
        figures.shrink_to_fit();
        Process {
            file: file.display().to_string(),
            program: report.program.clone(),
            rank: report.rank,
            job: report.job.clone(),
            job_size: report.job_size,
            started_unix_ns: report.started_unix_ns,
            elapsed_ns: report.elapsed_ns,
            ending: report.ending,
            figures,
        }
    }

    /// Each section's paths in the order of a report's rows, with their depths. The roots are left
    /// out, and so is a path that `is_wanted` refuses, with all under it.
    pub fn tables(
        &self,
        is_wanted: impl Fn(PathId) -> bool,
    ) -> Vec<(&Section, Vec<(PathId, u32)>)> {
        let (mut roots, mut children) = (Vec::new(), vec![Vec::new(); self.all.len()]);
        for (id, path) in self.all.iter().enumerate().rev() {
            match path.parent {
                Some(parent) if is_wanted(id) => children[parent].push(id),
                Some(_) => {}
                None => roots.push(id),
            }
        }
        roots.sort_by_key(|&root| &self.site(root).section);
        let table = |root: PathId| {
            let mut pending: Vec<_> = children[root].iter().map(|&path| (path, 0)).collect();
            let mut rows = Vec::new();
            while let Some((path, depth)) = pending.pop() {
                rows.push((path, depth));
                pending.extend(children[path].iter().map(|&child| (child, depth + 1)));
            }
            (&self.site(root).section, rows)
        };
        roots.into_iter().map(table).collect()
    }

    /// A row with this path's names, and no figures.
    pub fn row(&self, path: PathId, depth: u32) -> Row {
        let (site, (module, category)) = (self.site(path), &self.groups[self.all[path].site]);
        let (file, line) = site.place.clone().unwrap_or_default();
        Row {
            name: site.name.as_deref().unwrap_or_default().into(),
            domain: site.domain.as_deref().map(String::from),
            category: category.as_deref().map(String::from),
            module: module.to_string(),
            file: file.into(),
            line,
            depth,
            ..Row::default()
        }
    }
}

/// Sets each row's weight. `covered_ns` is the time that the roots cover together.
fn weigh(tree: &Tree, covered_ns: u64, figures: &mut [Figures]) {
    let divide = |figures: &mut [Figures], rows: &[usize], ns| {
        let busy_ns = tree.total_ns(rows);
        for &row in rows {
            figures[row].weight = portion(ns, figures[row].busy, busy_ns).min(figures[row].wall);
        }
    };
    divide(figures, tree.roots(), covered_ns);
    for row in 0..figures.len() {
        let Figures { weight, wall, self_wall, .. } = figures[row];
        divide(figures, tree.children(row), portion(weight, wall.saturating_sub(self_wall), wall));
    }
}

/// `overlap_ns` is by how much the roots together exceed the time that they cover. `leading` is
/// the longest on a single thread, which is taken to drive the others, whatever the thread's name.
fn is_workers_root(root: &Row, leading: Option<&Row>, overlap_ns: u64) -> bool {
    let is_on_main = root.by_thread.first().is_some_and(|thread| thread.name == "main");
    let is_leading = leading.is_some_and(|leading| std::ptr::eq(leading, root));
    overlap_ns > root.wall_ns / 2 && !is_on_main && !is_leading
}

impl Figures {
    fn of(row: &Row) -> Self {
        let has_untimed_calls = row.estimate.as_ref().is_some_and(|it| it.untimed_calls > 0);
        Self {
            calls: row.calls,
            threads: row.threads,
            wall: row.wall_ns,
            self_wall: row.self_wall_ns,
            busy: row.total_ns,
            wall_error: row.error_ns(),
            busy_error: if has_untimed_calls { row.error_ns() } else { 0 },
            p50: row.p50_ns,
            p99: row.p99_ns,
            max: row.max_ns,
            ..Self::default()
        }
    }
}
