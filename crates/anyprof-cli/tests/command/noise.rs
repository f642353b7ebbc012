//! What `anyprof diff` makes of several runs a side.

use anyprof_report::Report;

use crate::sketch::run;
use crate::{anyprof, assert_says, compare};

const GATE: &str = "diff --fail-above 5%";

fn runs(times: &[u32]) -> Vec<Report> {
    times.iter().map(|ms| run(&format!("solve {ms}"))).collect()
}

#[test]
fn a_row_fails_only_beyond_both_the_threshold_and_the_noise() {
    let steady = runs(&[100, 101, 99, 100, 100]);
    compare(GATE, &steady, &runs(&[110, 111, 109, 110, 110])).exited_with(1);
    compare(GATE, &steady, &runs(&[104, 104, 104, 104, 104])).exited_with(0);
    let unsure = compare(GATE, &runs(&[100, 140, 80, 120, 90]), &runs(&[150, 95, 130, 110, 125]));
    assert_says(
        &unsure.exited_with(0),
        "No regression beyond the noise: the whole run went from 103ms to 122ms",
    );
}

#[test]
fn two_runs_a_side_are_enough_for_a_large_change() {
    compare(GATE, &runs(&[100, 102]), &runs(&[400, 395])).exited_with(1);
}

#[test]
fn a_spoiled_run_neither_raises_an_alarm_nor_drowns_one() {
    let side =
        |ms, spoiled| runs(&[ms, ms + 1, spoiled, ms - 1, ms, ms + 2, ms, ms - 2, spoiled, ms]);
    compare(GATE, &side(100, 100), &side(100, 900)).exited_with(0);
    compare(GATE, &side(100, 900), &side(120, 120)).exited_with(1);
}

#[test]
fn runs_in_turn_cancel_a_drift_in_the_machines_speed() {
    let base = runs(&[100, 120, 150, 170, 160, 130, 110, 90]);
    compare(GATE, &base, &runs(&[112, 133, 168, 186, 179, 143, 122, 101])).exited_with(1);
    compare(GATE, &base, &runs(&[179, 101, 122, 133, 112, 186, 143, 168])).exited_with(0);
}

#[test]
fn more_rows_need_more_evidence() {
    let side = |times: [u32; 4], others: usize| {
        let others: String = (0..others).map(|index| format!(", other{index} 100")).collect();
        times.map(|ms| run(&format!("kernel {ms}{others}")))
    };
    for (others, code) in [(0, 1), (80, 0)] {
        compare(GATE, &side([96, 100, 100, 104], others), &side([117, 113, 113, 109], others))
            .exited_with(code);
    }
}

#[test]
fn a_file_named_twice_is_not_a_run_without_noise() {
    let files = [("a", run("solve 100").to_json()), ("b", run("solve 110").to_json())];
    assert_says(&anyprof("diff --base a ./a a --new b b", &files).run(), "the noise is unknown");
}

/// Ten runs a side of a program with twenty kernels, on a machine where each varies by up to
/// `noise`, and one run in ten is far slower. The first kernel's time is multiplied by `factor`.
fn fails_on_a_busy_machine(seed: &mut u64, noise: f64, factor: f64) -> bool {
    let mut random = || {
        *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (*seed >> 40) as f64 / f64::from(1 << 24)
    };
    let mut one_run = |factor: f64| {
        let machine = if random() < 0.1 { 1.0 + 10.0 * noise * random() } else { 1.0 };
        let kernels = (0..20).map(|index| {
            let ms = 100.0 * machine * (1.0 + noise * random());
            format!("kernel{index} {}", if index == 0 { ms * factor } else { ms })
        });
        run(&kernels.collect::<Vec<_>>().join(","))
    };
    let [base, new] = [1.0, factor].map(|factor| [factor; 10].map(&mut one_run));
    let verdict = compare(GATE, &base, &new);
    assert_eq!(verdict.stderr, "");
    !verdict.status.success()
}

#[test]
fn a_program_passes_against_itself_on_a_busy_machine_and_a_slower_kernel_does_not() {
    let mut seed = 1;
    let false_alarms = (0..50).filter(|_| fails_on_a_busy_machine(&mut seed, 0.5, 1.0)).count();
    let caught = (0..20).filter(|_| fails_on_a_busy_machine(&mut seed, 0.05, 1.2)).count();
    assert!(false_alarms <= 1 && caught >= 16, "{false_alarms} false alarms, {caught} caught");
}
