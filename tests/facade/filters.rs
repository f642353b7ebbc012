//! Filters, `when:` and `fine:`.

use anyprof::*;

use crate::spy::{self, ONE, check, saw, spied, unevaluated};

mod engine {
    pub struct Body;

    impl Body {
        pub fn energy() {
            anyprof::profile_scope!();
        }
    }
}

profile_events! {
    enum Stage {
        Save => { category: "io", "save" },
    }
}

fn zones_under(filter: &str) -> String {
    set_filter(filter);
    engine::Body::energy();
    profile_zone!(category: "io", "load {}", ONE).end();
    for name in ["left", "right"] {
        profile_zone!(name).end();
        profile_zone!(category: name, "side").end();
    }
    profile_zone!(Stage::Save).end();
    spy::zones().join(", ")
}

#[test]
fn rules_pick_sites_by_module_name_template_or_category() {
    check(|| {
        let all = "Body::energy, load 1 [io], left, side [left], right, side [right], save [io]";
        assert_eq!(zones_under(""), all);
        assert_eq!(zones_under("facade::filters::engine"), "Body::energy");
        assert_eq!(zones_under("facade::*::energy"), "Body::energy");
        assert_eq!(zones_under("IO"), "load 1 [io], save [io]");
        assert_eq!(zones_under("load {}"), "load 1 [io]");
        assert_eq!(zones_under("left"), "left, side [left]");
        assert_eq!(zones_under("-facade, save"), "save [io]");
        assert_eq!(zones_under("-io, -right, -side, -Body::*"), "left");
        assert_eq!(zones_under(""), all);
    });
}

#[test]
fn a_template_with_a_comma_can_be_named_in_a_filter() {
    check(|| {
        set_filter("-cell {i}? {j}");
        let (i, j) = (1, 2);
        profile_zone!("cell {i}, {j}").end();
        profile_zone!("cell {i}").end();
        assert_eq!(spy::zones(), ["cell 1"]);
    });
}

#[test]
fn a_muted_call_evaluates_nothing_and_its_text_lands_nowhere() {
    let body = || {
        profile_scope!("parent");
        {
            profile_scope!(color: unevaluated::<u32>(), "muted {}", unevaluated::<u8>());
            profile_text!("{}", unevaluated::<u8>());
            profile_zone!("child").end();
            profile_value!(unevaluated::<u8>());
        }
        profile_range!("muted {}", unevaluated::<u8>()).end();
        profile_log!("muted {}", unevaluated::<u8>());
        profile_plot!("muted", unevaluated::<u8>());
        profile_frame!("muted");
        profile_text!("own");
        saw("begin parent; begin child; end child; text own");
    };
    spied(body).env("ANYPROF_FILTER", "-muted*").run().succeeded();
}

#[test]
fn one_series_of_a_plot_can_be_muted() {
    check(|| {
        set_filter("-level 1");
        (0..3).for_each(|level| profile_plot!("level {level}", level));
        saw("plot level 0 = 0; plot level 2 = 2");
    });
}

#[test]
fn a_filter_that_mutes_everything_says_so() {
    let body = || ["a", "b"].iter().for_each(|name| profile_zone!(name).end());
    let run = spied(body).env("ANYPROF_FILTER", "typo").run().succeeded();
    let [line] = spy::warnings(&run)[..] else { panic!("{run:?}") };
    assert!(line.contains("ANYPROF_FILTER"), "{line}");
}

#[test]
fn a_call_can_depend_on_a_condition() {
    check(|| {
        profile_scope!("parent");
        for step in 0..2 {
            profile_scope!(when: step == 1 || step == 5, "step {}", 1 / step);
            profile_text!("text");
            profile_log!(when: step == 0, "first");
        }
        saw("begin parent; log first; begin step 1; text text; end step {}");
    });
}

#[test]
fn fine_calls_exist_only_with_their_feature() {
    check(|| {
        profile_scope!(fine: false, "coarse");
        profile_scope!(fine: true, "fine");
        profile_text!(fine: true, "text");
        profile_plot!(fine: true, "plot", 1);
        let all = "begin coarse; begin fine; text text; plot plot = 1";
        saw(if cfg!(feature = "fine") { all } else { "begin coarse" });
    });
}
