//! Numbers in three significant digits, to keep columns narrow.

fn three_digits(value: f64) -> String {
    let decimals = [9.995, 99.95].iter().filter(|&&limit| value.abs() < limit).count();
    format!("{value:.decimals$}")
}

fn scaled(value: u64, units: &[&str]) -> String {
    let steps = (1..units.len() as i32)
        .take_while(|&step| value as f64 >= 0.9995 * 1000f64.powi(step))
        .count();
    match steps {
        0 => format!("{value}{}", units[0]),
        _ => three_digits(value as f64 / 1000f64.powi(steps as i32)) + units[steps],
    }
}

/// A time, such as `1.25ms`.
pub fn time(ns: u64) -> String {
    scaled(ns, &["ns", "µs", "ms", "s"])
}

/// A count, exact below a million.
pub fn count(count: u64) -> String {
    if count < 1_000_000 { count.to_string() } else { scaled(count, &["", "k", "M", "G", "T"]) }
}

/// An amount of memory, such as `1.50 KiB`.
pub fn bytes(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let step = bytes.max(1).ilog2() / 10;
    let size = bytes as f64 / (1u64 << (10 * step)) as f64;
    let number = if size.fract() == 0.0 { size.to_string() } else { three_digits(size) };
    format!("{number} {}", UNITS[step as usize])
}

/// An amount of something that has a name, such as `1.40 Gflop`.
pub fn quantity(amount: f64, name: &str) -> String {
    const PREFIXES: [&str; 7] = ["", "k", "M", "G", "T", "P", "E"];
    let is_reached = |&step: &usize| amount.abs() >= 0.9995 * 1000f64.powi(step as i32);
    let step = (1..PREFIXES.len()).take_while(is_reached).count();
    match step {
        0 => format!("{} {name}", value(amount, None)),
        _ => {
            format!("{} {}{name}", value(amount / 1000f64.powi(step as i32), None), PREFIXES[step])
        }
    }
}

/// `amount` times `part` over `whole`, rounded down. It is 0 if `whole` is.
pub fn portion(amount: u64, part: u64, whole: u64) -> u64 {
    let exact = (u128::from(amount) * u128::from(part)).checked_div(whole.into());
    exact.map_or(0, |exact| exact.try_into().unwrap_or(u64::MAX))
}

/// `part` as a percentage of `whole`.
pub fn share(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        percent if percent >= 99.95 => format!("{percent:.0}%"),
        percent => format!("{percent:.1}%"),
    }
}

/// A plot's value in its unit.
pub fn value(value: f64, unit: Option<&str>) -> String {
    let number = match value.abs() {
        size if unit == Some("bytes") && size < u64::MAX as f64 => {
            return if value <= -1.0 { "-" } else { "" }.to_owned() + &bytes(size as u64);
        }
        size if unit == Some("s") && (size == 0.0 || (1e-9..1e9).contains(&size)) => {
            return if value < 0.0 { "-" } else { "" }.to_owned()
                + &time((size * 1e9).round() as u64);
        }
        size if size < 1e7 && value.fract() == 0.0 => format!("{value}"),
        0.1..1e7 => three_digits(value),
        _ => format!("{value:.2e}"),
    };
    number + &crate::text::visible(unit.unwrap_or(""))
}

/// Several values of one plot, with as many digits as it takes to tell `least` from `most`.
pub fn values<const N: usize>(
    values: [f64; N],
    (least, most): (f64, f64),
    unit: Option<&str>,
) -> [String; N] {
    if least == most || value(least, unit) != value(most, unit) {
        return values.map(|one| value(one, unit));
    }
    let size = least.abs().max(most.abs());
    let exponent = |number: f64| number.abs().log10().floor() as i32;
    // Down to the second digit of the difference.
    let decimals = 1i32.saturating_sub(exponent(most - least));
    let unit = crate::text::visible(if unit == Some("bytes") { " B" } else { unit.unwrap_or("") });
    values.map(|one| match size {
        0.1..1e15 => format!("{one:.*}{unit}", decimals.clamp(0, 17) as usize),
        _ => format!(
            "{one:.*e}{unit}",
            decimals.saturating_add(exponent(size)).clamp(2, 16) as usize
        ),
    })
}

#[test]
fn values_that_are_close_get_enough_digits_to_differ() {
    let shown = |least, most, unit| values([least, most], (least, most), unit);
    assert_eq!(shown(-1234.5678, -1234.5668, None), ["-1234.56780", "-1234.56680"]);
    assert_eq!(shown(1.0001e-20, 1.0003e-20, None), ["1.00010e-20", "1.00030e-20"]);
    assert_eq!(shown(0.25, 4.0, Some("s")), ["250ms", "4.00s"]);
    assert_eq!(shown(1536.0, 4096.0, Some("bytes")), ["1.50 KiB", "4 KiB"]);
}

#[test]
fn rounding_never_widens_a_time() {
    let times = [0, 999, 1000, 9_996, 99_960, 999_499, 999_500, 7_200_000_000_000].map(time);
    assert_eq!(times, ["0ns", "999ns", "1.00µs", "10.0µs", "100µs", "999µs", "1.00ms", "7200s"]);
}
