//! Past a limit, the result is visible and bounded.

use std::collections::HashSet;

use anyprof::limits::*;
use anyprof::*;

use crate::spy::{self, check, saw, spied};

#[track_caller]
fn warns_once(words: &str, body: impl FnOnce()) {
    let run = spied(body).run().succeeded();
    let [line] = spy::warnings(&run)[..] else { panic!("{}", run.stderr) };
    assert!(line.contains(words), "{line}");
}

#[test]
fn a_megabyte_of_text_is_cut_visibly() {
    check(|| {
        let long = "€".repeat(350_000);
        profile_log!("{long}");
        profile_log!(long);
        profile_scope!("{long}");
        profile_text!("{long}");
        let _range = profile_range!("{long}");
        let kept = "€".repeat((TEXT_BYTES - CUT_MARKER.len()) / 3) + CUT_MARKER;
        let expected =
            ["log", "log", "begin", "text", "start"].map(|word| format!("{word} {kept}"));
        assert!(spy::take() == expected);
    });
}

#[test]
fn a_long_lasting_name_is_cut_visibly() {
    check(|| {
        let long = "n".repeat(1 << 20);
        let kept = "n".repeat(NAME_BYTES - CUT_MARKER.len()) + CUT_MARKER;
        profile_zone!(category: long, long).end();
        profile_plot!("{long}", 1);
        saw(&format!("begin {kept} [{kept}]; end {kept}; plot {kept} = 1"));
        profile_thread!(long);
        assert_eq!(spy::take_all()[0].line, format!("# name {:?}", Some(kept)));
    });
}

#[test]
fn text_stays_text_and_a_nul_becomes_visible() {
    check(|| {
        let odd = "a\0\"%s\"\n\x1b[0m";
        profile_log!(odd);
        profile_log!("{odd}");
        profile_log!("a\0\"%s\"\n\x1b[0m");
        assert_eq!(spy::take(), ["log a␀\"%s\"\n\x1b[0m"; 3]);
        profile_zone!(domain: "d\0", category: "c\0", "z\0").end();
        profile_zone!(category: &odd[..2], &odd[..2]).end();
        profile_zone!("").end();
        assert_eq!(spy::zones(), ["z␀ @d␀ [c␀]", "a␀ [a␀]", ""]);
    });
}

fn sites_among(seen: &[spy::Seen]) -> usize {
    seen.iter().filter_map(|seen| Some(seen.site?.id)).collect::<HashSet<_>>().len()
}

#[test]
fn formatted_zone_names_have_no_limit_and_share_one_site() {
    check(|| {
        (0..100_000).for_each(|index| profile_zone!("job {index}").end());
        let seen = spy::take_all();
        assert_eq!((sites_among(&seen), &*seen[seen.len() - 2].line), (1, "begin job 99999"));
    });
}

#[test]
fn past_a_calls_limit_zones_keep_their_names_and_share_a_site() {
    warns_once(&format!("more than {NAMES_PER_CALL} names"), || {
        let names: Vec<_> = (0..100_000).chain([0]).map(|index| index.to_string()).collect();
        names.iter().for_each(|name| profile_zone!(name).end());
        let seen = spy::take_all();
        assert_eq!(sites_among(&seen), NAMES_PER_CALL as usize + 1);
        assert_eq!(seen.last().unwrap().line, "end 0");
        assert!(seen.iter().filter_map(|seen| seen.line.strip_prefix("begin ")).eq(&names));
    });
}

#[test]
fn past_the_limit_of_the_process_plots_share_their_template() {
    macro_rules! one_call_for_each {
        ($($call:literal)*) => {
            $((0..NAMES_PER_CALL).for_each(|index| profile_plot!("plot {index}", $call));)*
        };
    }
    warns_once(&format!("more than {NAMES} run-time names"), || {
        one_call_for_each!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17);
        let seen = spy::take_all();
        assert_eq!(sites_among(&seen), NAMES as usize + 1);
        assert_eq!(seen.last().unwrap().line, "plot plot {index} = 17");
    });
}

#[test]
fn zones_that_nest_too_deep_are_muted_and_the_rest_stay_balanced() {
    warns_once(&format!("more than {ZONE_DEPTH} deep"), || {
        let mut guards: Vec<_> = (0..10 * ZONE_DEPTH).map(|_| profile_zone!("deep")).collect();
        profile_text!("muted");
        while guards.pop().is_some() {}
        assert!(spy::take() == [["begin deep"; ZONE_DEPTH], ["end deep"; ZONE_DEPTH]].concat());
        profile_zone!("after").end();
        saw("begin after; end after");
    });
}
