//! Each macro with each of its options.

use std::borrow::Cow;
use std::thread;

use anyprof::backend::Kind;
use anyprof::*;

use crate::spy::{self, ONE, check, saw};

#[test]
fn a_zone_needs_no_init_and_ends_with_its_block_or_guard() {
    check(|| {
        {
            profile_scope!("outer");
            profile_zone!("first").end();
            profile_scope!("second");
        }
        saw("begin outer; begin first; end first; begin second; end second; end outer");
    });
}

#[test]
fn a_site_knows_its_place_and_has_a_dense_id() {
    fn solve(step: u32) -> u32 {
        profile_scope!(callstack: 8, "step {step}");
        profile_log!("solved");
        line!() - 2
    }
    check(|| {
        let line = solve(1).max(solve(2));
        let sites: Vec<_> = spy::take_all().iter().filter_map(|seen| seen.site).collect();
        assert_eq!(sites.iter().map(|site| site.id).collect::<Vec<_>>(), [0, 1, 0, 0, 1, 0]);
        let zone = sites[0];
        assert_eq!((zone.file, zone.line, zone.module), (file!(), line, module_path!()));
        assert_eq!((zone.kind, zone.name, zone.callstack), (Kind::Zone, "step {step}", 8));
        assert!(zone.function.ends_with("::solve"), "{zone:?}");
        assert_eq!(sites[1].kind, Kind::Log);
    });
}

struct Grid<T>(T);

impl<T> Grid<T> {
    fn step(&self) {
        profile_scope!();
        Some(()).inspect(|()| profile_zone!().end());
    }
}

trait Shape {
    fn area(&self) {
        profile_scope!();
    }
    fn draw(&self);
}

impl<T> Shape for Grid<Vec<T>> {
    fn draw(&self) {
        profile_scope!();
    }
}

impl<T> Shape for &[T] {
    fn draw(&self) {
        profile_scope!();
    }
}

fn generic<T, const N: usize>(_: [T; N]) {
    profile_scope!();
}

fn r#match() {
    profile_scope!();
}

#[test]
fn a_function_zone_reads_type_and_method() {
    check(|| {
        let grid = Grid(vec![1]);
        grid.step();
        grid.area();
        grid.draw();
        grid.0.as_slice().draw();
        generic([1]);
        generic(["a", "b"]);
        r#match();
        let names =
            "Grid::step Grid::step Shape::area Grid::draw Shape::draw generic generic match";
        assert_eq!(spy::zones().join(" "), names);
    });
}

#[test]
fn a_literal_is_a_format_string_and_any_other_name_is_text() {
    const NAME: &str = "{constant}";
    check(|| {
        let (path, owned, width) = ("a.txt", String::from("{owned}"), 6);
        profile_zone!("load {path}").end();
        saw("begin load a.txt; end load {path}");
        profile_zone!("{:>width$} {x:.1}", path, x = 0.25,).end();
        profile_zone!("{{set}}").end();
        profile_zone!("{{{width}}}").end();
        profile_zone!(r#"raw "é""#,).end();
        assert_eq!(spy::zones(), [" a.txt 0.2", "{set}", "{6}", "raw \"é\""]);

        profile_zone!(NAME).end();
        saw("begin {constant}; end {constant}");
        profile_zone!(owned).end();
        profile_zone!(&owned[1..3]).end();
        profile_zone!(Cow::from(&owned)).end();
        profile_zone!(concat!("a", "b")).end();
        profile_zone!("x".repeat(2)).end();
        assert_eq!(spy::zones(), ["{owned}", "ow", "{owned}", "ab", "xx"]);
    });
}

#[test]
fn a_run_time_name_follows_its_value_even_at_one_address() {
    check(|| {
        let mut name = String::new();
        for text in ["one", "two", "one"] {
            name.replace_range(.., text);
            profile_scope!(name);
        }
        assert_eq!(spy::zones(), ["one", "two", "one"]);
    });
}

#[test]
fn options_go_in_any_order_and_may_vary_at_run_time() {
    const DOMAIN: &str = "Holoscan";
    check(|| {
        profile_zone!(color: Color::RED, domain: DOMAIN, category: "io", "a").end();
        profile_zone!(category: "io", domain: DOMAIN, color: 0xff0000, "a").end();
        assert_eq!(spy::zones(), ["a #ff0000 @Holoscan [io]"; 2]);
        for (number, name) in [(1, "net"), (2, "disk")] {
            profile_zone!(color: Color::rgb(0, 0, number as u8), category: (number, name), "b")
                .end();
            profile_zone!(category: name.to_uppercase(), "c{number}").end();
        }
        profile_zone!(category: Category::numbered(7, "gpu"), "d").end();
        let expected =
            ["b #000001 [1 net]", "c1 [NET]", "b #000002 [2 disk]", "c2 [DISK]", "d [7 gpu]"];
        assert_eq!(spy::zones(), expected);
    });
}

#[test]
fn our_macros_work_inside_a_users_own() {
    macro_rules! traced {
        ($name:expr, $color:expr, $category:expr) => {
            profile_scope!(color: $color, category: $category, $name);
            profile_plot!($name, 1);
        };
    }
    check(|| {
        let (site, _zone) = (3, 4);
        {
            traced!("level {site}", Color::BLUE, "io");
            profile_log!("{site} {_zone}");
        }
        saw("begin level 3 #0000ff [io]; plot level 3 = 1; log 3 4; end level {site}");
    });
}

#[test]
fn ranges_overlap_and_end_on_any_thread() {
    check(|| {
        let first = profile_range!(color: Color::GREEN, domain: "net", "request {}", 1);
        let second = profile_range!("other");
        thread::spawn(|| first.end()).join().unwrap();
        drop(second);
        saw("start request 1 #00ff00 @net; start other; stop request {}; stop other");
    });
}

#[test]
fn text_and_values_land_on_the_innermost_zone_or_nowhere() {
    check(|| {
        profile_text!("{}", spy::unevaluated::<u8>());
        let outer = profile_zone!("outer");
        profile_zone!("inner").end();
        let (rows, note) = (3, String::from("{}"));
        profile_text!("{rows} rows {{}}");
        profile_text!(note);
        profile_value!(rows);
        profile_value!(-0.5);
        outer.end();
        profile_value!(spy::unevaluated::<u8>());
        saw("begin outer; begin inner; end inner; text 3 rows {}; text {}; value 3; value -0.5; \
             end outer");
    });
}

#[test]
fn logs_keep_their_text_level_and_colour() {
    check(|| {
        let residual = 1e-10;
        profile_log!("at {residual:e}");
        profile_log!("{{fixed}}");
        profile_log!(residual.to_string());
        saw("log at 1e-10; log {fixed}; log 0.0000000001");
        for level in [Level::Trace, Level::Debug, Level::Warn, Level::Error] {
            profile_log!(level: level, "x");
        }
        profile_log!(color: Color::RED, domain: "d", category: "c", "{}", "y");
        saw("trace x; debug x; warn x; error x; log y #ff0000 @d [c]");
    });
}

#[cfg(feature = "ufmt")]
#[test]
fn ufmt_logs_are_logs() {
    check(|| {
        let writer = String::from("w");
        profile_ulog!("cell {} of {:?} {}", 3, (1, -2), writer.as_str());
        profile_ulog!(level: Level::Warn, color: 0x1, "{{}} {}", writer.len(),);
        profile_ulog!(when: false, "{}", spy::unevaluated::<u8>());
        saw("log cell 3 of (1, -2) w; warn {} 1 #000001");
    });
}

#[test]
fn plots_take_every_number_and_formatted_names() {
    check(|| {
        profile_plot!("p", u64::MAX);
        profile_plot!("p", i128::from(i64::MIN));
        profile_plot!("p", 0.5f32);
        [7usize].iter().for_each(|count| profile_plot!("p", count));
        saw(
            "plot p = 18446744073709551615; plot p = -9223372036854775808; plot p = 0.5; plot p = 7",
        );
        for level in [0, 1] {
            profile_plot!(unit: Unit::Bytes, step: true, color: Color::RED, "arena {level}", level);
        }
        saw("plot arena 0 = 0 #ff0000 Bytes step=true; plot arena 1 = 1 #ff0000 Bytes step=true");
    });
}

#[test]
fn a_plots_first_nan_is_also_a_warning() {
    check(|| {
        [f64::NAN, f64::INFINITY].iter().for_each(|residual| profile_plot!("r", residual));
        saw("warn plot r: first sample that is NaN; plot r = NaN; plot r = inf");
    });
}

#[test]
fn frames_are_boundaries_or_have_a_start_and_an_end() {
    check(|| {
        profile_frame!();
        profile_frame!(domain: "d", "step {}", 1 + 1);
        saw("frame frame; frame step 2 @d");
        profile_frame_range!("audio {}", ONE).end();
        let kinds: Vec<_> = spy::take_all().iter().filter_map(|seen| seen.site).collect();
        let kinds: Vec<_> = kinds.iter().map(|site| (site.kind, site.name)).collect();
        assert_eq!(kinds, [(Kind::FrameRange, "audio 1"); 2]);
    });
}

#[test]
fn a_thread_has_its_rust_name_until_it_is_renamed() {
    fn lines(builder: thread::Builder, body: fn()) -> String {
        builder.spawn(body).unwrap().join().unwrap();
        spy::all_lines()
    }
    check(|| {
        let renamed = lines(thread::Builder::new().name("pool".into()), || {
            profile_log!("a");
            profile_thread!("worker {}", 1 + 2);
        });
        assert_eq!(renamed, r#"# name Some("pool"); log a; # name Some("worker 3"); # thread end"#);
        let named_while_idle = lines(thread::Builder::new(), || {
            set_enabled(false);
            profile_thread!(String::from("early"));
            set_enabled(true);
            profile_log!("b");
        });
        assert_eq!(named_while_idle, r#"# name Some("early"); log b; # thread end"#);
        // A new thread starts with the system's name for its parent, which here is the test's.
        #[cfg(target_os = "linux")]
        std::fs::write(
            "/proc/thread-self/comm",
            std::fs::read_to_string("/proc/self/comm").unwrap().trim_end(),
        )
        .unwrap();
        let unnamed = lines(thread::Builder::new(), || profile_log!("c"));
        assert_eq!(unnamed, "# name None; log c; # thread end");
    });
}

profile_events! {
    enum Stage: { domain: "Pipeline", color: Color::GRAY } {
        Load = 10 => { color: Color::BLUE, category: (1, "io"), "load {input}" },
        Solve => { "solve" },
        SolveAgain => { "solve" },
        Save => { category: "io", domain: "Disk", "save", },
    }
}

#[test]
fn an_event_chosen_at_run_time_brings_its_own_options() {
    check(|| {
        assert_eq!((Stage::Solve as u8, Stage::Load.name()), (11, "load {input}"));
        for stage in Stage::ALL {
            profile_scope!(stage);
        }
        let solve = "solve #808080 @Pipeline";
        let load = "load {input} #0000ff @Pipeline [1 io]";
        assert_eq!(spy::zones(), [load, solve, solve, "save #808080 @Disk [io]"]);
        profile_range!(Stage::Solve).end();
        saw("start solve #808080 @Pipeline; stop solve");
    });
}

#[test]
fn a_calls_options_override_its_events() {
    check(|| {
        let category = (2, "net");
        profile_zone!(color: Color::RED, category: category, Stage::Load).end();
        profile_zone!(category: "fixed", domain: "Own", Stage::Save).end();
        let expected = ["load {input} #ff0000 @Pipeline [2 net]", "save #808080 @Own [fixed]"];
        assert_eq!(spy::zones(), expected);
    });
}

#[test]
fn arguments_are_evaluated_once_and_let_go_at_once() {
    check(|| {
        let calls = std::sync::Mutex::new(0);
        let next = || {
            let mut calls = calls.try_lock().unwrap();
            *calls += 1;
            calls
        };
        profile_scope!("{}", next());
        profile_scope!(color: *next(), "b");
        profile_scope!(when: *next() > 0, "{}", next());
        profile_scope!(category: (*next(), "c"), "{}", next());
        profile_plot!("p", *next());
        saw("begin 1; begin b #000002; begin 4; begin 6 [5 c]; plot p = 7");
    });
}
