//! Zones stay nested, whatever happens to their guards.

use std::thread;

use anyprof::*;

use crate::spy::{check, saw};

fn muted() -> Zone {
    profile_zone!(when: false, "muted")
}

#[test]
fn ending_a_zone_ends_those_inside_and_their_guards_do_nothing() {
    check(|| {
        let (a, b) = (profile_zone!("a"), profile_zone!("b"));
        a.end();
        saw("begin a; begin b; end b; end a");
        let (_c, _d) = (profile_zone!("c"), profile_zone!("d"));
        b.end();
        saw("begin c; begin d");
    });
}

#[test]
fn ending_a_muted_zone_ends_those_inside_too() {
    check(|| {
        profile_scope!("outer");
        let (quiet, _inner) = (muted(), profile_zone!("inner"));
        quiet.end();
        profile_text!("back");
        saw("begin outer; begin inner; end inner; text back");
    });
}

#[test]
fn the_guard_of_a_muted_zone_that_has_ended_does_nothing() {
    check(|| {
        let (outer, stale) = (muted(), muted());
        outer.end();
        let _open = (muted(), muted(), profile_zone!("a"));
        stale.end();
        profile_text!("still open");
        saw("begin a; text still open");
    });
}

#[test]
fn a_forgotten_guard_ends_with_its_parent_or_its_thread() {
    check(|| {
        let body = || {
            let parent = profile_zone!("parent");
            std::mem::forget(profile_zone!("a"));
            parent.end();
            std::mem::forget(profile_zone!("b"));
        };
        thread::spawn(body).join().unwrap();
        saw("begin parent; begin a; end a; end parent; begin b; end b");
    });
}

#[test]
fn switching_in_the_middle_of_a_zone_keeps_it_balanced() {
    check(|| {
        let (seen, range) = (profile_zone!("seen"), profile_range!("range"));
        set_enabled(false);
        let unseen = (profile_zone!("unseen"), profile_range!("unseen"));
        range.end();
        set_enabled(true);
        drop(unseen);
        saw("begin seen; start range; stop range");
        set_filter("-seen");
        set_enabled(false);
        seen.end();
        saw("end seen");
    });
}
