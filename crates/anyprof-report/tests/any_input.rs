//! The reader and the renderer, on reports that no recorder would write.

use anyprof_report::table::Look;
use anyprof_report::{GpuStream, Log, NonFinite, Plot, ReadError, Report, Row};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use unicode_width::UnicodeWidthStr;

fn text() -> impl Strategy<Value = String> {
    let awkward =
        ["a", "name", " ", "\n", "\x1b[2J", "\u{202e}", "漢", "❤️", "e\u{301}", "👨‍👩‍👧", "│ ", "\""];
    let piece = prop_oneof![
        4 => prop::sample::select(awkward.to_vec()).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    (vec(piece, 0..5), prop_oneof![3 => Just(1), 1 => 1..40usize])
        .prop_map(|(pieces, repeats)| pieces.concat().repeat(repeats))
}

fn figure() -> impl Strategy<Value = u64> {
    (any::<u64>(), 0..66u32).prop_map(|(bits, shift)| match shift {
        64 => 0,
        65 => u64::MAX,
        _ => bits >> shift,
    })
}

fn rows() -> impl Strategy<Value = Vec<Row>> {
    vec((text(), 0..20u32, [figure(), figure(), figure(), figure()]), 0..12).prop_map(|rows| {
        let mut deepest = 0;
        let row = |(name, depth, [calls, total_ns, self_ns, other]): (String, u32, [u64; 4])| {
            let depth = depth.min(deepest);
            deepest = depth + 1;
            let (file, module) = (name.clone(), name.clone());
            let (max_ns, threads, allocations, allocated_bytes) = (other, other, other, self_ns);
            let row = Row { name, depth, module, file, calls, total_ns, self_ns, ..Row::default() };
            Row { max_ns, threads, allocations, allocated_bytes, ..row }
        };
        rows.into_iter().map(row).collect()
    })
}

fn plot() -> impl Strategy<Value = Plot> {
    let value = || prop_oneof![any::<f64>(), Just(f64::MAX), -5.0..5.0];
    let unit = prop::option::of(prop_oneof![Just("bytes".to_owned()), text()]);
    (text(), unit, figure(), [value(), value(), value()], vec(value(), 0..20)).prop_map(
        |(name, unit, count, [min, max, last], shape)| {
            let bad = NonFinite { first: name.clone(), first_ns: count, ..NonFinite::default() };
            let non_finite = (count % 2 == 0).then_some(bad);
            Plot { name, unit, count, min, max, last, shape, non_finite, ..Plot::default() }
        },
    )
}

fn report() -> impl Strategy<Value = Report> {
    (text(), figure(), rows(), rows(), vec(plot(), 0..3)).prop_map(
        |(text, zone_cost_ns, zones, other, plots)| {
            let log = Log { level: text.clone(), text: Some(text.clone()), ..Log::default() };
            Report {
                gpu: vec![GpuStream { name: text.clone(), zones: other.clone() }],
                ranges: other,
                logs: vec![log],
                program: text,
                zone_cost_ns,
                zones,
                plots,
                ..Report::default()
            }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_report_prints_as_plain_text_that_fits(
        report in report(), width in 20..200usize, folds: bool,
    ) {
        for line in report.render(Look { width, color: false }, folds).split('\n') {
            prop_assert!(!line.contains(|c: char| c.is_control() || c == '\u{202e}'), "{line:?}");
            prop_assert!(line.width() <= width || line.contains("ANYPROF_FILTER="), "{line:?}");
        }
    }

    #[test]
    fn any_report_reads_back_whole_and_any_part_of_it_as_truncated(report in report(), cut: Index) {
        let json = report.to_json();
        prop_assert_eq!(Report::from_json(&json).unwrap(), report);
        let part = String::from_utf8_lossy(&json.as_bytes()[..cut.index(json.trim_end().len())]);
        let read = Report::from_json(&part);
        prop_assert!(matches!(read, Err(ReadError::Truncated)), "{read:?}");
    }

    #[test]
    fn a_damaged_report_is_printed_or_refused_in_one_line(
        report in report(), damage in vec((any::<Index>(), any::<u8>()), 1..3),
    ) {
        let mut bytes = report.to_json().into_bytes();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = if byte < 128 { b'0' + byte % 10 } else { byte - 128 };
        }
        match Report::from_json(&String::from_utf8_lossy(&bytes)) {
            Ok(report) => prop_assert!(report.to_string().starts_with("anyprof:")),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }
}
