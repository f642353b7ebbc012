//! The rules that mute or keep sites.

use anyprof_core::Site;
use wildmatch::WildMatch;

#[derive(Debug)]
struct Rule {
    keeps: bool,
    glob: WildMatch,
}

#[derive(Debug)]
pub(super) struct Filter {
    rules: Vec<Rule>,
}

impl Filter {
    pub const KEEP_ALL: Self = Self { rules: Vec::new() };

    pub fn parse(text: &str) -> Self {
        let rules = text.split([',', '\n']).filter_map(|rule| {
            let rule = rule.trim();
            let glob = rule.strip_prefix(['-', '+']).unwrap_or(rule).trim_start().to_lowercase();
            (!glob.is_empty())
                .then(|| Rule { keeps: !rule.starts_with('-'), glob: WildMatch::new(&glob) })
        });
        Self { rules: rules.collect() }
    }

    /// Whether `site` is recorded. `template` is the format string that its name came from.
    ///
    /// With `has_variants`, it is kept if a rule might keep one of its run-time names or categories.
    pub fn keeps(&self, site: &Site, template: &str, has_variants: bool) -> bool {
        let Some(first) = self.rules.first() else { return true };
        let mut subjects = Vec::new();
        for name in [site.name, template] {
            subjects.extend([name.to_owned(), format!("{}::{name}", site.module)]);
        }
        subjects.extend(site.category.map(|category| category.name.to_owned()));
        // A module stands for everything inside it.
        subjects
            .extend(site.module.match_indices("::").map(|(at, _)| site.module[..at].to_owned()));
        subjects.push(site.module.to_owned());
        let subjects: Vec<_> = subjects.iter().map(|subject| subject.to_lowercase()).collect();

        let applies = |rule: &&Rule| {
            (rule.keeps && has_variants)
                || subjects.iter().any(|subject| rule.glob.matches(subject))
        };
        self.rules.iter().rev().find(applies).map_or(!first.keeps, |rule| rule.keeps)
    }
}

#[cfg(test)]
mod tests {
    use anyprof_core::{Category, Kind};
    use proptest::prelude::*;

    use super::*;

    fn keeps(filter: &str) -> bool {
        let mut site = Site::new(Kind::Zone, "Body::energy", "engine::dynamics::body", "", 0);
        site.category = Some(Category::named("Physics"));
        Filter::parse(filter).keeps(&site, site.name, false)
    }

    #[test]
    fn rules_match_name_category_module_and_path() {
        for glob in ["Body::energy", "physics", "engine", "engine::dynamics", "engine::*::energy"] {
            assert!(!keeps(&format!("-{glob}")), "{glob} should mute");
            assert!(keeps(&format!("-*,{glob}")), "{glob} should keep");
        }
        for glob in ["energy", "eng", "dynamics", "other::*"] {
            assert!(keeps(&format!("-{glob}")), "{glob} should not match");
        }
    }

    #[test]
    fn the_last_match_wins_and_a_leading_keep_mutes_the_rest() {
        assert!(keeps("-engine,+physics"));
        assert!(!keeps("physics,-engine"));
        assert!(!keeps("io"));
        assert!(keeps("-net,io"));
    }

    #[test]
    fn case_spaces_and_stray_separators_do_not_matter() {
        assert!(!keeps(" , - ENGINE ,\r\n"));
        assert!(keeps(" , -, +"));
    }

    proptest! {
        #![proptest_config(crate::runtime::seeded())]

        #[test]
        fn after_any_text_a_last_rule_decides(text in "(?s).{0,40}|[-+*?,:a ]{0,200}") {
            let (kept, muted) = (format!("{text},physics"), format!("{text},-*"));
            prop_assert!(keeps(&kept) && !keeps(&muted));
        }

        #[test]
        fn any_name_can_be_muted_and_kept(name in "(?s).{1,20}|[-+*?,: \n]{1,20}") {
            let site = Site::new(Kind::Zone, name.leak(), "module", "", 0);
            let glob = site.name.replace(|c: char| c == ',' || c.is_whitespace(), "?");
            let keeps = |sign| Filter::parse(&format!("{sign}{glob}")).keeps(&site, site.name, false);
            prop_assert!(keeps('+') && !keeps('-'));
        }
    }
}
