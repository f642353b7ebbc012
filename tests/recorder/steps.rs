//! Frames and steps: which was slow and why, rates, waits and pauses.

use anyprof_report::{Report, Row, SlowFrame, Tree};

use crate::{MS, cells, line, reported, row, saving};

/// The path of the main cause of the frame with this number.
#[track_caller]
fn cause(report: &Report, number: u64) -> String {
    let frame = report.slow_frames.iter().find(|frame| frame.number == number);
    let SlowFrame { causes, .. } = frame.unwrap_or_else(|| panic!("no frame {number}:\n{report}"));
    Tree::new(&report.zones).path(causes[0].zone.unwrap()).join("/")
}

#[test]
fn slow_frames_have_their_numbers_and_their_causes() {
    let (report, printed) = reported(saving("slow_frames"));
    assert_eq!(report.frames[0].calls, 70);
    let causes = [20, 40, 60].map(|number| cause(&report, number));
    assert_eq!(causes, ["main/entity", "main/physics/island", "main"], "{printed}");
    assert!(line(&printed, "#40 at ").contains("physics › island +"), "{printed}");
    let frame = report.slow_frames.iter().find(|frame| frame.number == 20).unwrap();
    assert!((300 * MS..frame.length_ns).contains(&frame.causes[0].excess_ns), "{printed}");
}

#[test]
fn the_frame_loop_examples_hitches_are_named() {
    let (report, printed) = reported(saving("frame_loop"));
    assert_eq!(cause(&report, 350), "physics/integrate");
    assert!(line(&printed, "#350 at ").contains("physics › integrate +"), "{printed}");
    assert!(line(&printed, "autosave").contains("on the CPU"), "{printed}");
    assert!(line(&printed, "autosave").contains("\"slot "), "{printed}");
}

#[test]
fn the_slowest_call_has_its_number_and_its_text() {
    let (_, printed) = reported(saving("one_slow_step"));
    assert!(line(&printed, "step").ends_with("slowest: #17 \"t = 17\""), "{printed}");
    assert!(line(&printed, "load {}").ends_with("slowest: #17 \"load 170\""), "{printed}");
}

#[test]
fn folding_spares_the_cause_of_a_spike() {
    let zone = |name: &str, depth, calls, wall_ns, max_ns| {
        let (name, p50_ns) = (name.to_owned(), wall_ns / calls);
        Row { name, depth, calls, wall_ns, total_ns: wall_ns, p50_ns, max_ns, ..Row::default() }
    };
    let zones = vec![
        zone("step", 0, 100_000, 100_000 * MS, 30 * MS),
        zone("collect garbage", 1, 1, 29 * MS, 29 * MS),
        zone("log", 1, 100_000, 40 * MS, MS / 10),
        zone("check", 1, 100_000, 35 * MS, MS / 10),
    ];
    let printed = Report { zones, ..Report::default() }.to_string();
    assert!(printed.contains("collect garbage") && printed.contains("(2 more)"), "{printed}");
}

#[test]
fn named_values_give_sums_and_rates_and_a_wait_shows_its_time_on_the_cpu() {
    let (report, printed) = reported(saving("computes_and_waits"));
    let kernel = row(&report.zones, "main/kernel");
    assert_eq!((&*kernel.amounts[0].name, kernel.amounts[0].sum), ("flop", 2_000_500.0));
    assert!(line(&printed, "kernel").contains("flop/s (2.00 Mflop)"), "{printed}");

    let checkpoint = line(&printed, "checkpoint");
    assert!(checkpoint.contains("iB/s (4 MiB); on the CPU "), "{printed}");
    let [waiting, computing] = [row(&report.zones, "main/checkpoint"), kernel].map(|it| &it.cpu);
    assert!(waiting.as_ref().is_some_and(|cpu| cpu.on_cpu_ns < cpu.measured_ns / 10));
    assert!(computing.as_ref().is_some_and(|cpu| cpu.on_cpu_ns > 100_000), "{computing:?}");
}

#[test]
fn a_pause_is_neither_a_frame_nor_self_time() {
    let (report, printed) = reported(saving("pauses_a_loop"));
    let main = row(&report.zones, "main");
    assert!(report.paused_ns >= 500 * MS && main.paused_ns.abs_diff(report.paused_ns) < MS);
    assert!((main.self_ns + main.paused_ns).abs_diff(main.total_ns) <= 2, "{printed}");
    assert_eq!(report.frames[0].calls, 19);
    assert!(report.frames[0].total_ns <= main.self_ns, "{printed}");
    assert!(line(&printed, "main").contains("paused for "), "{printed}");
}

#[test]
fn a_plot_keeps_its_peak_and_enough_digits() {
    let (report, printed) = reported(saving("spikes_in_plots"));
    assert!(report.plots[0].shape.contains(&100.0) && report.plots[0].shape.len() <= 128);
    assert_eq!(cells(&printed, "dt")[5].matches('█').count(), 1, "{printed}");
    assert_eq!(cells(&printed, "energy")[1..4], ["-1234.56780", "-1234.56730", "-1234.56680"]);
    assert_eq!(cells(&printed, "latency")[1], "1.50ms");
}
