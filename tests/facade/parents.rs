//! `current_zone` and `parent:`, and the amounts and times that go on a zone.

use std::thread;
use std::time::Duration;

use anyprof::*;

use crate::futures::finish;
use crate::spy::{self, check, saw};

#[test]
fn zones_ranges_and_futures_go_under_their_parent_from_any_thread_and_after_its_end() {
    check(|| {
        let region = profile_zone!("region");
        let parent = current_zone();
        region.end();
        spy::take();
        let work = move || {
            profile_scope!("unrelated");
            profile_zone!(parent: parent, "zone").end();
            profile_range!(parent: &parent, "range").end();
            finish(profile_future!(async {}, parent: parent, "future"));
        };
        thread::spawn(work).join().unwrap();
        let lines = spy::all_lines();
        for kind in ["begin zone", "start range", "# future future"] {
            assert!(lines.contains(&format!("{kind} under region")), "{lines}");
        }
    });
}

#[test]
fn a_handle_skips_muted_zones_and_stands_for_nothing_outside_all() {
    check(|| {
        profile_zone!(parent: current_zone(), "first").end();
        saw("begin first under nothing; end first");
        profile_scope!("kept");
        profile_scope!(when: false, "muted");
        profile_scope!(parent: current_zone(), "child");
        saw("begin kept; begin child under kept");
    });
}

#[test]
fn amounts_have_a_name_and_a_unit_and_follow_their_zone() {
    check(|| {
        set_filter("kernel");
        profile_value!("outside", spy::unevaluated::<u8>());
        profile_scope!("kernel");
        let (level, name) = (2, "cells");
        profile_value!("flop", 512);
        profile_value!(unit: Unit::Bytes, "read {level}", 1.5);
        profile_value!(name, 7_u64);
        profile_scope!("muted");
        profile_value!("flop", spy::unevaluated::<u8>());
        saw("begin kernel; flop = 512; read 2 = 1.5 Bytes step=false; cells = 7");
    });
}

#[test]
fn a_duration_is_a_value_whose_site_is_in_seconds() {
    check(|| {
        let latency = Duration::from_micros(1500);
        profile_scope!("zone");
        profile_plot!("latency", latency);
        profile_value!("waited", &latency);
        profile_value!(Duration::MAX);
        saw("begin zone; plot latency = 1.5ms Seconds step=false; \
             waited = 1.5ms Seconds step=false; value 18446744073.709551615s");
    });
}
