//! `tracing` spans and events, through the subscriber and through the layer.

use anyprof::{Error, bridge, profile_scope, set_enabled, set_filter};
use tracing::field::Empty;
use tracing::{Instrument, Span, info_span};
use tracing_subscriber::prelude::*;

use crate::futures::{finish, pause};
use crate::spy::{self, check, saw, spied};

/// Runs `body` under each of the two ways to install the bridge.
#[track_caller]
fn check_both(body: fn()) {
    for way in ["subscriber", "layer"] {
        let program = spied(|| {
            if std::env::var("BRIDGE").unwrap() == "layer" {
                let subscriber = tracing_subscriber::registry().with(bridge::layer());
                tracing::subscriber::set_global_default(subscriber).unwrap();
            } else {
                bridge::install().unwrap();
            }
            body();
        });
        println!("as a {way}");
        program.env("BRIDGE", way).run().succeeded();
    }
}

#[test]
fn spans_are_zones_with_their_fields_as_text() {
    check_both(|| {
        profile_scope!("ours");
        let span = info_span!("load", path = "a.txt", size = 3, late = Empty).entered();
        info_span!(target: "net", "plain").in_scope(|| anyprof::profile_text!("note"));
        span.record("late", true);
        span.exit().in_scope(|| {});
        saw("begin ours; begin load; text path=a.txt size=3; begin plain [net]; text note; \
             end plain; text late=true; end load; \
             begin load; text path=a.txt size=3 late=true; end load");
    });
}

#[test]
fn events_are_logs_with_their_level_and_fields() {
    check_both(|| {
        tracing::warn!(retries = 2, host = ?"h", "slow {}", 1);
        tracing::trace!("fine");
        saw("warn slow 1 retries=2 host=\"h\"; trace fine");
    });
}

#[test]
fn the_current_span_takes_fields_and_follows_a_future() {
    check_both(|| {
        let span = info_span!("request", status = Empty).entered();
        Span::current().record("status", 200);
        let task = pause().in_current_span();
        drop(span);
        saw("begin request; text status=200; end request");
        finish(task);
        // `Instrumented` enters once more, to drop the future.
        assert_eq!(spy::zones(), ["request"; 3]);
    });
}

#[test]
fn spans_move_between_threads_and_may_exit_out_of_order() {
    check_both(|| {
        let span = info_span!("shared", id = 1);
        let clone = span.clone();
        drop(span);
        std::thread::spawn(move || clone.in_scope(|| {})).join().unwrap();
        saw("begin shared; text id=1; end shared");
        let (a, b) = (info_span!("a").entered(), info_span!("b").entered());
        drop(a);
        profile_scope!("c");
        drop(b);
        saw("begin a; begin b; end b; end a; begin c");
    });
}

#[test]
fn filters_and_the_switch_apply_to_bridged_sites() {
    check_both(|| {
        let work = || info_span!("outer").in_scope(|| info_span!("inner").in_scope(|| {}));
        for (filter, zones) in [("-inner", "outer"), ("", "outer inner"), ("-*::bridge", "")] {
            set_filter(filter);
            for _ in 0..2 {
                work();
                assert_eq!(spy::zones().join(" "), zones);
            }
        }
        set_filter("");
        let open = info_span!("open").entered();
        set_enabled(false);
        work();
        drop(open);
        saw("begin open; end open");
        set_enabled(true);
        work();
        assert_eq!(spy::zones(), ["outer", "inner"]);
    });
}

#[test]
fn a_field_may_raise_events_while_it_is_formatted() {
    struct Noisy;
    impl std::fmt::Debug for Noisy {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            info_span!("inner", n = 1).in_scope(|| anyprof::profile_log!("{}", 1 + 1));
            f.write_str("noisy")
        }
    }
    check_both(|| {
        info_span!("outer", field = ?Noisy).in_scope(|| {});
        saw("begin inner; text n=1; log 2; end inner; begin outer; text field=noisy; end outer");
    });
}

#[test]
fn installing_over_another_subscriber_is_an_error() {
    check(|| {
        tracing::subscriber::set_global_default(tracing_subscriber::registry()).unwrap();
        assert_eq!(bridge::install(), Err(Error::SubscriberAlreadySet));
    });
}
