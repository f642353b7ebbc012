//! A comparison in words: one sentence, the table, and what it rests on.

use std::collections::{BTreeSet, HashMap};

use anyprof_report::table::{Look, Table, Tone};
use anyprof_report::text::visible;
use anyprof_report::units::{count, time};

use super::comparison::Comparison;
use super::identity::Identity;
use super::judge::{Change, Judgement, Metric, Rules, Verdict};
use super::sides::Sides;
use super::totals::Subject;
use crate::aligned::{Section, WHOLE_RUN};
use crate::{runs, words};

/// A longer path shows only its end.
const LONGEST_PATH: usize = 4;
const MOST_CAUSES: usize = 3;
/// A site is no cause if it explains less than this share of the change.
const LEAST_CAUSE: f64 = 0.1;

fn ns(ns: f64) -> String {
    time(ns.round() as u64)
}

fn signed(change_ns: f64) -> String {
    format!("{}{}", if change_ns < 0.0 { '-' } else { '+' }, ns(change_ns.abs()))
}

fn percent(fraction: f64) -> String {
    match 100.0 * fraction {
        large if large.abs() >= 99.95 => format!("{large:+.0}%"),
        small => format!("{small:+.1}%"),
    }
}

struct Writer<'a> {
    comparison: &'a Comparison,
    judgement: &'a Judgement,
    rules: &'a Rules,
    /// Each identity's names on each side.
    names: HashMap<Identity, Sides<BTreeSet<&'a str>>>,
}

/// The comparison, as Markdown if there is no `look`.
pub fn render(
    comparison: &Comparison,
    judgement: &Judgement,
    rules: &Rules,
    look: Option<Look>,
) -> String {
    let mut names = HashMap::<_, Sides<BTreeSet<_>>>::new();
    for (side, is_new) in [(&comparison.runs.base, false), (&comparison.runs.new, true)] {
        for figures in runs::processes(side).flat_map(|process| &process.figures) {
            let site = comparison.paths.all[figures.path].site;
            let names = names.entry(comparison.identities.of[site]).or_default();
            let names = if is_new { &mut names.new } else { &mut names.base };
            names.extend(comparison.paths.sites[site].name.as_deref());
        }
    }
    let writer = Writer { comparison, judgement, rules, names };
    let ((tone, headline), table, notes) = (writer.headline(), writer.table(), writer.notes());

    let mut out = String::new();
    match look {
        Some(look) => {
            look.paragraph(&mut out, tone, &headline);
            table.write(&mut out, look);
            out.push('\n');
            notes.iter().for_each(|(tone, note)| look.paragraph(&mut out, *tone, note));
        }
        None => {
            out = format!("**{}**\n\n", markdown_text(&headline));
            table.write_markdown(&mut out);
            out.extend(notes.iter().map(|(_, note)| format!("\n{}\n", markdown_text(note))));
        }
    }
    out
}

fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in visible(text).chars() {
        escaped.extend(r"\`*_[]<>|&~@#$!".contains(character).then_some('\\'));
        escaped.push(character);
    }
    escaped
}

impl Writer<'_> {
    fn name(&self, identity: Identity) -> String {
        let Some(Sides { base, new }) = self.names.get(&identity) else { return String::new() };
        let name = words::list(if new.is_empty() { base } else { new });
        match &self.comparison.paths.sites[identity].domain {
            Some(domain) => format!("{name} ({domain})"),
            None => name,
        }
    }

    fn label(&self, subject: Subject) -> String {
        let (tree, identity) = (&self.comparison.tree, self.comparison.identity(subject));
        let mut label = match subject {
            Subject::Node(WHOLE_RUN) => return "the whole run".to_owned(),
            Subject::Node(node) => {
                let path = tree.upwards(node).map(|node| &tree.nodes[node]);
                let path = path.filter(|node| node.parent.is_some()).take(LONGEST_PATH + 1);
                let mut names: Vec<_> = path.map(|node| self.name(node.identity)).collect();
                if let Some(cut) = names.get_mut(LONGEST_PATH) {
                    *cut = "…".to_owned();
                }
                names.reverse();
                names.join(" › ")
            }
            Subject::Site(_) if self.comparison.identities.is_shared(identity) => {
                self.name(identity) + " (all callers)"
            }
            Subject::Site(_) => self.name(identity),
        };
        if let Some(Sides { base, new }) = self.names.get(&identity)
            && !(base == new || base.is_empty() || new.is_empty())
        {
            label += &format!(" (was {})", words::list(base));
        }
        match self.comparison.section(subject) {
            Section::Zones => label,
            other => format!("{}: {label}", other.heading()),
        }
    }

    /// Such as `solve went from 100ms to 120ms (+20.0%)`.
    fn movement(&self, change: &Change) -> String {
        let of = match self.rules.metric {
            Metric::Total => "",
            Metric::Mean => "the mean of ",
            Metric::P50 => "the p50 of ",
            Metric::P99 => "the p99 of ",
        };
        let (Sides { base, new }, growth) = (change.ns.map(|&it| ns(it)), percent(change.growth()));
        format!("{of}{} went from {base} to {new} ({growth})", self.label(change.subject))
    }

    /// The sites whose self time moved the way that `change` did.
    fn because(&self, change: &Change) -> String {
        let calls_vary = self.rules.metric != Metric::Total;
        let mut causes = self.comparison.causes(change.subject, calls_vary);
        let direction = change.growth().signum();
        if direction < 0.0 {
            causes.reverse();
        }
        let calls = if calls_vary { change.calls.new } else { 1.0 };
        // Only one call in a hundred has to be slow to move the 99th percentile.
        let calls = if self.rules.metric == Metric::P99 { calls / 100.0 } else { calls };
        let whole_ns = (change.ns.new - change.ns.base).abs() * calls;
        let largest_ns = causes.first().map_or(0.0, |(_, ns)| ns.abs());
        causes.retain(|(_, ns)| ns * direction > LEAST_CAUSE * whole_ns.max(largest_ns));
        let cause = |&(identity, change_ns): &(Identity, f64)| {
            let added = if self.comparison.identities.is_shared(identity) { "" } else { "added, " };
            let is_root = self.comparison.paths.sites[identity].name.is_none();
            let name = if is_root { "code outside any zone".into() } else { self.name(identity) };
            format!("{name} ({added}{})", signed(change_ns))
        };
        let verb = if direction < 0.0 { "fell" } else { "grew" };
        match words::list(causes.iter().take(MOST_CAUSES).map(cause)) {
            none if none.is_empty() => none,
            some => format!("; self time {verb} in {some}"),
        }
    }

    fn headline(&self) -> (Tone, String) {
        let is_whole = |change: &&Change| change.subject == Subject::Node(WHOLE_RUN);
        let whole = self.judgement.changes.iter().find(is_whole);
        let leading = |verdict| {
            self.judgement.with(verdict).find(is_whole).or(self.judgement.with(verdict).next())
        };
        let told = |change| format!("{}{}", self.movement(change), self.because(change));

        if let Some(slower) = leading(Verdict::Slower) {
            (Tone::Bad, format!("Slower: {}.", told(slower)))
        } else if let Some(faster) = leading(Verdict::Faster) {
            (Tone::Good, format!("No regression: {}.", told(faster)))
        } else if let Some(unsure) = leading(Verdict::WithinNoise) {
            let movement = self.movement(unsure);
            (
                Tone::Warning,
                format!(
                    "No regression beyond the noise: {movement}, which more runs could confirm."
                ),
            )
        } else if let Some(unsure) = leading(Verdict::WithinError) {
            let movement = self.movement(unsure);
            (Tone::Warning, format!("No regression beyond the error of the estimates: {movement}."))
        } else if let Some(change) = whole.or(self.judgement.with(Verdict::Same).next()) {
            (Tone::Heading, format!("No regression: {}.", self.movement(change)))
        } else {
            (Tone::Warning, "No regression, but no row is long enough to judge.".to_owned())
        }
    }

    fn table(&self) -> Table {
        let changes = &self.judgement.changes;
        let mut headings = vec!["row", "calls", "base", "new", "change", ""];
        let has_noise = changes.iter().any(|change| change.noise.is_some());
        if has_noise {
            headings.insert(5, "noise");
        }
        let mut table = Table::new(&headings, &[1, 2, 3]).ending_in_text();
        for change in changes {
            let (tone, verdict) = match change.verdict {
                Verdict::Slower => (Tone::Bad, "slower"),
                Verdict::WithinNoise => (Tone::Warning, "within noise"),
                Verdict::WithinError => (Tone::Warning, "within error"),
                Verdict::OnMoreThreads => (Tone::Plain, "on more threads"),
                Verdict::Faster => (Tone::Good, "faster"),
                Verdict::Same => (Tone::Plain, ""),
                Verdict::Added => (Tone::Aside, "added"),
                Verdict::Removed => (Tone::Aside, "removed"),
            };
            let calls = match change.calls.map(|calls| count(calls.ceil() as u64)) {
                Sides { base, new } if base == new => new,
                Sides { base, new } => format!("{base} → {new}"),
            };
            let shown = |calls: f64, time: f64| if calls > 0.0 { ns(time) } else { "-".to_owned() };
            let mut cells = vec![self.label(change.subject), calls];
            cells.push(shown(change.calls.base, change.ns.base));
            cells.push(shown(change.calls.new, change.ns.new));
            cells.push(if change.is_judged() { percent(change.growth()) } else { String::new() });
            if has_noise {
                let margin = |margin| percent(f64::min(margin, 9.99)).replace('+', "±");
                cells.push(change.noise.map_or(String::new(), |noise| margin(noise.margin)));
            }
            let has_moves = change.is_judged() && change.moved_ns.abs() > 0.01 * change.ns.base;
            let moved =
                has_moves.then(|| format!("base {} for moved zones", signed(change.moved_ns)));
            let remarks = [verdict, moved.as_deref().unwrap_or("")];
            cells.push(remarks.join("; ").trim_matches([';', ' ']).to_owned());
            table.row(tone, &cells);
        }
        table
    }

    fn notes(&self) -> Vec<(Tone, String)> {
        let sides = &self.comparison.runs;
        let judged = self.judgement.changes.iter().filter(|change| change.is_judged()).count();
        let is_noise_known = sides.base.len() + sides.new.len() > 2;
        let tally = format!(
            "{} of {} slower by more than {}%{}; {} too short to judge",
            self.judgement.with(Verdict::Slower).count(),
            words::counted(judged, "row"),
            (self.rules.threshold() * 1e8).round() / 1e6,
            if is_noise_known { " and the noise" } else { "" },
            self.judgement.too_small,
        );
        let Sides { base, new } = sides.map(|runs| runs::summary(runs));
        let mut notes = vec![(Tone::Aside, format!("{base} against {new}: {tally}"))];

        let mut caveats = Vec::new();
        if !is_noise_known {
            caveats.push(
                "with one run a side the noise is unknown: give several to --base and --new".into(),
            );
        }
        if self.comparison.lacks_wall_times() {
            caveats
                .push("version 1 has no wall times, so rows show their time per thread".to_owned());
        }
        for (side, runs) in [("base", &sides.base), ("new", &sides.new)] {
            caveats
                .extend(runs::caveats(runs).into_iter().map(|caveat| format!("{side}: {caveat}")));
        }
        notes.extend(caveats.into_iter().map(|caveat| (Tone::Warning, caveat)));
        notes
    }
}
