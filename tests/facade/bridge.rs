//! `tracing` spans and events, through the subscriber and through the layer.

use anyprof::{Error, bridge, profile_scope, set_enabled, set_filter};
use tracing::field::Empty;
use tracing::{Instrument, Span, info_span};
use tracing_subscriber::filter::LevelFilter;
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

#[test]
fn any_number_of_spans_with_fields_arrive_from_any_number_of_threads() {
    check_both(|| {
        let open: Vec<_> = (0..40_000).map(|i| info_span!("held", i)).collect();
        open.iter().for_each(|span| span.in_scope(|| {}));
        assert_eq!(spy::zones().len(), open.len());
        let threads = if std::env::var("BRIDGE").unwrap() == "layer" { 300 } else { 4200 };
        let everyone = std::sync::Barrier::new(threads);
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| info_span!("crowd", threads).in_scope(|| everyone.wait()));
            }
        });
        assert_eq!(spy::zones().len(), threads);
    });
}

#[test]
fn an_instrumented_future_has_one_life_from_its_first_poll_and_a_plain_span_none() {
    #[tracing::instrument]
    async fn request() {
        pause().await;
    }
    check_both(|| {
        for _ in 0..40 {
            finish(request());
            info_span!("plain").in_scope(|| {});
        }
        let lines = spy::all_lines();
        let count = |line| lines.matches(line).count();
        assert_eq!(
            ["# future request", "# Unknown request", "# future plain"].map(count),
            [40, 40, 0]
        );
    });
}

#[test]
fn a_span_can_be_named_after_a_field_and_filtered_by_that_name() {
    check_both(|| {
        bridge::name_after_field("system", "name");
        for name in ["physics", "audio", ""] {
            set_filter(if name == "audio" { "physics" } else { "" });
            info_span!("system", name, tick = 1).in_scope(|| {});
        }
        saw("begin physics; text tick=1; end physics; begin system; text tick=1; end system");
    });
}

#[test]
fn the_layer_enables_nothing_that_is_not_recorded() {
    let body = || {
        let printer = tracing_subscriber::layer::Identity::new().with_filter(LevelFilter::INFO);
        tracing_subscriber::registry().with(printer).with(bridge::layer()).init();
        let is_on = anyprof::is_recording();
        for is_enabled in [false, true, false] {
            set_enabled(is_enabled);
            let mut is_evaluated = false;
            tracing::trace!(value = (is_evaluated = true, 1).1);
            assert_eq!(is_evaluated, is_on && is_enabled);
            assert_eq!(LevelFilter::current() == LevelFilter::TRACE, is_evaluated);
            assert!(tracing::enabled!(tracing::Level::INFO));
        }
    };
    spied(body).run().succeeded();
    spied(body).env("ANYPROF", "off").run().succeeded();
}

#[test]
fn a_scoped_layer_follows_a_switch_made_on_another_thread() {
    check(|| {
        let _scoped = tracing_subscriber::registry().with(bridge::layer()).set_default();
        let work = || info_span!("work").in_scope(|| {});
        for is_enabled in [true, false, true] {
            std::thread::spawn(move || set_enabled(is_enabled)).join().unwrap();
            work();
            assert_eq!(spy::zones().len(), usize::from(is_enabled));
        }
    });
}

struct Console;

impl log::Log for Console {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target() != "quiet"
    }

    fn log(&self, record: &log::Record<'_>) {
        println!("logger: {} {} {}", record.level(), record.target(), record.args());
    }

    fn flush(&self) {}
}

#[test]
fn events_that_reached_the_log_crate_before_the_subscriber_reach_it_after() {
    let body = || {
        log::set_logger(&Console).unwrap();
        log::set_max_level(log::LevelFilter::Info);
        let events = || {
            tracing::warn!(target: "db", tries = 2, host = "h", "slow {}", 1);
            tracing::error!(target: "quiet", "not wanted");
            tracing::debug!("too fine");
        };
        events();
        bridge::install().unwrap();
        events();
        set_enabled(false);
        events();
    };
    for backends in ["custom", "off"] {
        let run = spied(body).env("ANYPROF", backends).run().succeeded();
        let logged: Vec<_> = run
            .stdout
            .lines()
            .filter_map(|line| line.split_once("logger: "))
            .map(|(_, line)| line)
            .collect();
        assert_eq!(logged, ["WARN db slow 1 tries=2 host=\"h\""; 3]);
    }
}

#[test]
fn each_record_of_the_log_crate_has_its_own_site() {
    check(|| {
        tracing_subscriber::registry().with(bridge::layer()).init();
        set_filter("-noisy");
        log::error!(target: "noisy", "muted");
        let line = line!() + 1;
        log::error!("database {}", "corrupt");
        log::warn!(target: "net", "slow");
        let seen: Vec<_> =
            spy::take_all().into_iter().filter_map(|seen| Some((seen.site?, seen.line))).collect();
        let seen: Vec<_> =
            seen.iter().map(|(site, text)| (site.file, site.line, &**text)).collect();
        assert_eq!(
            seen,
            [(file!(), line, "error database corrupt"), (file!(), line + 1, "warn slow [net]")]
        );
    });
}
