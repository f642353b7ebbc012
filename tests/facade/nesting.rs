//! Zones stay nested, whatever happens to their guards.

use std::collections::HashMap;
use std::thread;

use anyprof::*;

use crate::spy::{self, check, saw};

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
fn a_zone_that_is_cut_short_gets_its_true_end_with_its_guard() {
    check(|| {
        let (a, b, c) = (profile_zone!("a"), profile_zone!("b"), profile_zone!("c"));
        spy::take();
        a.end();
        assert_eq!(spy::all_lines(), "end c; # CutShort; end b; # CutShort; end a");
        profile_scope!("later");
        b.end();
        c.end();
        assert_eq!(spy::all_lines(), "begin later; # outlived b; # outlived c");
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

#[test]
fn switches_that_race_with_events_keep_every_thread_balanced() {
    let work = || {
        for _ in 0..2000 {
            profile_scope!("outer");
            profile_scope!("inner");
            profile_text!("text");
        }
    };
    check(|| {
        let workers = [work; 3].map(thread::spawn);
        for turn in (0..).take_while(|_| !workers.iter().all(|worker| worker.is_finished())) {
            set_filter(["", "-inner", "-outer"][turn % 3]);
            set_enabled(turn % 5 != 4);
            flush();
        }
        let mut open = HashMap::<_, Vec<_>>::new();
        for seen in spy::take_all() {
            let open = open.entry(seen.thread).or_default();
            match seen.line.split_once(' ').unwrap() {
                ("begin", name) => open.push(name.to_owned()),
                ("end", name) => assert_eq!(open.pop().unwrap(), name),
                ("text", _) => assert!(!open.is_empty()),
                _ => {}
            }
        }
        assert!(open.values().all(Vec::is_empty));
    });
}
