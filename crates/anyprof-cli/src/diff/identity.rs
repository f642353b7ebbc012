//! Decides which sites of the base and of the new build are the same code.
//!
//! Sites of one name are, wherever their lines went. A name that vanishes while another appears may
//! be a renamed zone, or one zone removed and an unrelated one added. The place in the source, the
//! caller and the caller's own time tell the two apart.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::sides::Sides;
use crate::aligned::{Paths, SiteId};
use crate::runs::{self, Run};

/// Renamed zones inside renamed zones are found one level in each round.
const MOST_ROUNDS: usize = 8;

/// A set of sites that count as one. Its number is that of one of them.
pub type Identity = SiteId;

/// What one path has on one side, in the mean over the processes.
#[derive(Clone, Copy, Default)]
struct Usage {
    is_present: bool,
    calls: f64,
    self_ns: f64,
}

pub struct Identities {
    /// By site.
    pub of: Vec<Identity>,
    /// By identity: whether each side has it.
    pub sides: Vec<Sides<bool>>,
}

/// An identity that only one side has.
struct Unmatched {
    identity: Identity,
    /// The nearest caller that both sides have.
    caller: Identity,
    is_directly_under_it: bool,
    calls: f64,
    /// Its time outside the zones that both sides have.
    own_ns: f64,
}

fn usage(paths: &Paths, runs: &[Run]) -> Vec<Usage> {
    let mut usage = vec![Usage::default(); paths.all.len()];
    let processes = runs::processes(runs).count() as f64;
    for figures in runs::processes(runs).flat_map(|process| &process.figures) {
        let path = &mut usage[figures.path];
        path.is_present = true;
        path.calls += figures.calls as f64 / processes;
        path.self_ns += figures.self_wall as f64 / processes;
    }
    usage
}

impl Identities {
    pub fn find(paths: &Paths, runs: &Sides<Vec<Run>>) -> Self {
        let usage = runs.map(|runs| usage(paths, runs));
        let mut first_of_name = HashMap::new();
        let of = paths.sites.iter().enumerate().map(|(id, site)| {
            *first_of_name.entry((&site.section, &site.name, &site.domain)).or_insert(id)
        });
        let mut identities = Self { of: of.collect(), sides: Vec::new() };
        identities.set_apart_new_namesakes(paths, &usage);
        identities.note_sides(paths, &usage);
        for _ in 0..MOST_ROUNDS {
            let renamed = identities.renamed(paths, &usage);
            if renamed.is_empty() {
                break;
            }
            for identity in &mut identities.of {
                *identity = *renamed.get(identity).unwrap_or(identity);
            }
            identities.note_sides(paths, &usage);
        }
        identities
    }

    pub fn is_shared(&self, site: SiteId) -> bool {
        self.sides[self.of[site]] == Sides { base: true, new: true }
    }

    fn note_sides(&mut self, paths: &Paths, usage: &Sides<Vec<Usage>>) {
        self.sides = vec![Sides::default(); paths.sites.len()];
        for (id, path) in paths.all.iter().enumerate() {
            let (sides, is_root) = (&mut self.sides[self.of[path.site]], path.parent.is_none());
            sides.base |= is_root || usage.base[id].is_present;
            sides.new |= is_root || usage.new[id].is_present;
        }
    }

    /// A zone that is added under a name already in use must not make that name look slower. It
    /// shows as one more place with the name, which has other callers or leaves the old lines alone.
    fn set_apart_new_namesakes(&mut self, paths: &Paths, usage: &Sides<Vec<Usage>>) {
        type Callers = HashMap<SiteId, HashSet<Identity>>;
        let mut names = HashMap::<Identity, Sides<Callers>>::new();
        for (id, path) in paths.all.iter().enumerate() {
            let Some(parent) = path.parent else { continue };
            let places = names.entry(self.of[path.site]).or_default();
            for (places, usage) in [(&mut places.base, &usage.base), (&mut places.new, &usage.new)]
            {
                if usage[id].is_present {
                    places.entry(path.site).or_default().insert(self.of[paths.all[parent].site]);
                }
            }
        }
        for Sides { base, new } in names.into_values() {
            let Some(&original) = base.keys().min().filter(|_| new.len() > base.len()) else {
                continue;
            };
            let old_callers: HashSet<_> = base.values().flatten().copied().collect();
            let lines_stayed = base.keys().all(|site| new.contains_key(site));
            let is_added = |site: &SiteId| {
                !base.contains_key(site) && (lines_stayed || new[site].is_disjoint(&old_callers))
            };
            if new.keys().filter(|site| is_added(site)).count() <= new.len() - base.len() {
                for site in base.keys().chain(new.keys()) {
                    self.of[*site] = if is_added(site) { *site } else { original };
                }
            }
        }
    }

    /// One side's unmatched identities, and each shared one's time outside other shared ones.
    fn unmatched(&self, paths: &Paths, usage: &[Usage]) -> (Vec<Unmatched>, Vec<f64>) {
        let mut own: Vec<_> = usage.iter().map(|usage| usage.self_ns).collect();
        let mut callers: Vec<Identity> = Vec::new();
        for path in &paths.all {
            let inherited = path.parent.filter(|_| !self.is_shared(path.site));
            callers.push(inherited.map_or(self.of[path.site], |parent| callers[parent]));
        }
        let (mut found, mut leftovers) = (HashMap::new(), vec![0.0; paths.sites.len()]);
        for (id, path) in paths
            .all
            .iter()
            .enumerate()
            .rev()
            .filter(|&(id, path)| usage[id].is_present || path.parent.is_none())
        {
            let identity = self.of[path.site];
            let Some(parent) = path.parent.filter(|_| !self.is_shared(path.site)) else {
                leftovers[identity] += own[id];
                continue;
            };
            own[parent] += own[id];
            let unmatched = found.entry(identity).or_insert(Unmatched {
                identity,
                caller: callers[id],
                is_directly_under_it: true,
                calls: 0.0,
                own_ns: 0.0,
            });
            unmatched.caller = unmatched.caller.min(callers[id]);
            unmatched.is_directly_under_it &= self.is_shared(paths.all[parent].site);
            unmatched.calls += usage[id].calls;
            unmatched.own_ns += own[id];
        }
        // Without a place there is nothing to go by.
        let has_place = |it: &Unmatched| paths.sites[it.identity].place.is_some();
        (found.into_values().filter(has_place).collect(), leftovers)
    }

    /// Identities to replace, by the surest kind of evidence that finds any.
    fn renamed(&self, paths: &Paths, usage: &Sides<Vec<Usage>>) -> HashMap<Identity, Identity> {
        let (removed, leftovers_before) = self.unmatched(paths, &usage.base);
        let (added, leftovers_after) = self.unmatched(paths, &usage.new);
        let unmatched = Sides { base: removed, new: added };

        // If a zone was renamed and became slower, its caller has that much more to account for. If
        // the new zone only covers other code than the old one did, the caller is as it was.
        let caller_agrees = |group: &Sides<Vec<&Unmatched>>| {
            let own = group.map(|members| members.iter().map(|it| it.own_ns).sum::<f64>());
            let callers: HashSet<_> = group.new.iter().map(|it| it.caller).collect();
            let growth = |caller: Identity| leftovers_after[caller] - leftovers_before[caller];
            own.new <= own.base
                || callers.into_iter().map(growth).sum::<f64>() >= (own.new - own.base) / 2.0
        };
        let mut removed_under = HashMap::<Identity, usize>::new();
        for removed in &unmatched.base {
            *removed_under.entry(removed.caller).or_default() += 1;
        }
        // At the same line it is the same zone, unless it has swallowed a neighbour.
        let is_same_zone = |group: &Sides<Vec<&Unmatched>>| {
            removed_under[&group.base[0].caller] <= group.base.len() || caller_agrees(group)
        };
        let is_sure_pair = |group: &Sides<Vec<&Unmatched>>| {
            group.base.len() == 1 && group.new.len() == 1 && caller_agrees(group)
        };

        let site = |it: &Unmatched| &paths.sites[it.identity];
        let last_word =
            |it: &Unmatched| site(it).name.as_deref().and_then(|it| it.rsplit("::").next());
        let file = |it: &Unmatched| site(it).place.as_ref().map(|(file, _)| file);
        let level = |it: &Unmatched| (it.caller, it.is_directly_under_it, file(it));
        let evidence = [
            matches(&unmatched, |it| (&site(it).section, &site(it).place), is_same_zone),
            matches(&unmatched, |it| (it.caller, last_word(it)), is_sure_pair),
            matches(&unmatched, |it| (it.caller, file(it), it.calls.round() as u64), is_sure_pair),
            matches(&unmatched, |it| (level(it), it.calls.round() as u64), is_sure_pair),
            matches(&unmatched, level, is_sure_pair),
        ];
        evidence.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }
}

/// Groups the identities by `key`, and joins each group that both sides have and that `accepts`.
fn matches<Key: Hash + Eq>(
    unmatched: &Sides<Vec<Unmatched>>,
    key: impl Fn(&Unmatched) -> Key,
    accepts: impl Fn(&Sides<Vec<&Unmatched>>) -> bool,
) -> HashMap<Identity, Identity> {
    let mut groups = HashMap::<Key, Sides<Vec<&Unmatched>>>::new();
    for removed in &unmatched.base {
        groups.entry(key(removed)).or_default().base.push(removed);
    }
    for added in &unmatched.new {
        groups.entry(key(added)).or_default().new.push(added);
    }
    let mut replacements = HashMap::new();
    for group in
        groups.values().filter(|it| !it.base.is_empty() && !it.new.is_empty() && accepts(it))
    {
        let members = group.base.iter().chain(&group.new).map(|member| member.identity);
        let lowest = members.clone().min().unwrap_or_default();
        replacements.extend(members.map(|identity| (identity, lowest)));
    }
    replacements
}
