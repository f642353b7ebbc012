//! Flame graphs, through `inferno`.
//!
//! A frame is as wide as its wall time, in the mean over the reports. Its input is the folded
//! format: one line for each path, with the names between semicolons, and then the self time.

use std::path::PathBuf;

use anyprof_report::Tree;
use anyprof_report::text::visible;
use inferno::flamegraph::{self, Options, TextTruncateDirection};

use crate::aligned::{Paths, Section};
use crate::diff::{Comparison, Sides};
use crate::runs::{self, Run};
use crate::{files, words};

/// The folded format has no quoting: `;` ends a name, a number at the end is a time, and `#` at the
/// start is a comment. On their way through `inferno`, names are fenced by one private-use character
/// and have another for their semicolons.
const FENCE: char = '\u{e000}';
const SEMICOLON: char = '\u{e001}';

struct Stack {
    depth: usize,
    name: String,
    /// The self time, after that of the base in a differential graph.
    times: String,
}

pub struct Graph {
    /// Parents first.
    stacks: Vec<Stack>,
    title: String,
    subtitle: String,
    /// What the folded format has no room for.
    pub caveats: Vec<String>,
}

/// By path: the mean wall time outside its children, unless none of these runs has it.
fn self_times(paths: &Paths, runs: &[Run]) -> Vec<Option<f64>> {
    let processes = runs::processes(runs).count() as f64;
    let mut times = vec![None; paths.all.len()];
    for figures in runs::processes(runs).flat_map(|process| &process.figures) {
        if let Some(parent) = paths.all[figures.path].parent {
            let share = figures.share as f64 / processes;
            *times[figures.path].get_or_insert(0.0) += share;
            *times[parent].get_or_insert(0.0) -= share;
        }
    }
    times.into_iter().map(|ns| ns.map(|ns: f64| ns.max(0.0))).collect()
}

fn stacks(paths: &Paths, self_ns: &[Option<f64>], growth_ns: Option<&[f64]>) -> Vec<Stack> {
    let mut stacks = Vec::new();
    for (section, members) in paths.tables(|path| self_ns[path].is_some()) {
        // A GPU stream stands beside the zones, on a frame with its name.
        let lift = match section {
            Section::Zones => 0,
            Section::Gpu(stream) if !members.is_empty() => {
                stacks.push(Stack { depth: 0, name: stream.to_string(), times: String::new() });
                1
            }
            _ => continue,
        };
        let rows: Vec<_> = members.iter().map(|&(path, depth)| paths.row(path, depth)).collect();
        for ((path, depth), name) in members.into_iter().zip(Tree::new(&rows).labels()) {
            let new = self_ns[path].unwrap_or(0.0).round();
            let times = match growth_ns {
                Some(growth) => format!("{:.0} {new:.0}", (new - growth[path]).max(0.0)),
                None => format!("{new:.0}"),
            };
            stacks.push(Stack { depth: depth as usize + lift, name, times });
        }
    }
    stacks
}

fn programs(runs: &[Run]) -> String {
    let names = runs::processes(runs).map(|process| process.program.as_str());
    words::list(names.collect::<std::collections::BTreeSet<_>>())
}

impl Graph {
    pub fn of(files: &[PathBuf]) -> Result<Self, String> {
        let mut paths = Paths::by_name();
        let processes = files::each(files).map(|read| read.map(|(file, it)| paths.add(file, &it)));
        let runs = runs::group(processes.collect::<Result<_, _>>()?)?;
        let (mut subtitle, mut caveats) = ("wall time".to_owned(), runs::caveats(&runs));
        if runs::processes(&runs).count() > 1 {
            subtitle += &format!(", in the mean of {}", runs::summary(&runs));
        }
        caveats.extend(
            (runs.len() > 1).then(|| format!("this is the mean of {}", runs::summary(&runs))),
        );
        let stacks = stacks(&paths, &self_times(&paths, &runs), None);
        Self { stacks, title: programs(&runs), subtitle, caveats }.unless_empty()
    }

    /// The new side's graph, coloured by the change in self time.
    pub fn difference(files: &Sides<Vec<PathBuf>>) -> Result<Self, String> {
        let comparison = Comparison::read(files, false)?;
        let Comparison { paths, runs, .. } = &comparison;
        let self_ns = self_times(paths, &runs.new);
        let present: Vec<_> = self_ns.iter().map(|ns| ns.unwrap_or(0.0)).collect();
        let stacks = stacks(paths, &self_ns, Some(&comparison.growth_by_path(&present)));
        let Sides { base, new } = runs.map(|runs| runs::summary(runs));
        let subtitle = format!(
            "{base} against {new}: widths are the new wall times; self time grew in red, and fell in blue"
        );
        let caveats = [runs::caveats(&runs.base), runs::caveats(&runs.new)].concat();
        Self { stacks, title: programs(&runs.new), subtitle, caveats }.unless_empty()
    }

    fn unless_empty(self) -> Result<Self, String> {
        let has_width = |stack: &Stack| stack.times.rsplit(' ').next().is_some_and(|it| it > "0");
        if self.stacks.iter().any(has_width) {
            Ok(self)
        } else {
            Err("there is no zone to draw".into())
        }
    }

    fn lines(&self, spelled: impl Fn(&str) -> String) -> Vec<String> {
        let (mut names, mut lines) = (Vec::new(), Vec::new());
        for Stack { depth, name, times } in &self.stacks {
            names.truncate(*depth);
            names.push(spelled(name));
            if !matches!(&times[..], "" | "0" | "0 0") {
                lines.push(format!("{} {times}", names.join(";")));
            }
        }
        lines
    }

    /// For other tools, so a name that they would misread is spelled a little differently.
    pub fn folded(&self) -> String {
        let mut lines = self.lines(|name| {
            let name = visible(name).trim().replace(';', ":").replacen("# ", "#_", 1);
            match name.rsplit_once(' ') {
                Some((start, end)) if end.chars().all(|it| it.is_ascii_digit() || it == '.') => {
                    format!("{start}_{end}")
                }
                _ if name.is_empty() => "_".to_owned(),
                _ => name,
            }
        });
        lines.sort();
        lines.join("\n") + "\n"
    }

    pub fn svg(&self) -> Result<String, String> {
        let lines = self.lines(|name| {
            format!("{FENCE}{}{FENCE}", xml_safe(name).replace(';', &SEMICOLON.to_string()))
        });
        let mut options = Options::default();
        options.title = xml_safe(&self.title);
        options.subtitle = Some(self.subtitle.clone());
        (options.count_name, options.name_type) = ("ns".into(), "Zone:".into());
        options.text_truncate_direction = TextTruncateDirection::Right;
        options.deterministic = true;
        // This mode keeps the order of the lines, backwards. Sorting them as text would put `a1`
        // between `a` and its children, and so cut `a` in two.
        options.flame_chart = true;
        let mut svg = Vec::new();
        flamegraph::from_lines(&mut options, lines.iter().rev().map(String::as_str), &mut svg)
            .map_err(|error| format!("cannot draw the graph: {error}"))?;
        Ok(String::from_utf8_lossy(&svg).replace(FENCE, "").replace(SEMICOLON, ";") + "\n")
    }
}

/// Escapes what XML forbids, and the two characters that have a meaning here.
fn xml_safe(text: &str) -> String {
    let spelled = |character| match character {
        FENCE | SEMICOLON | '\u{fffe}' | '\u{ffff}' => character.escape_unicode().to_string(),
        _ => character.to_string(),
    };
    visible(text).chars().map(spelled).collect()
}
