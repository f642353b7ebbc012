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
    humansize::format_size(bytes, humansize::BINARY)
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
        size if size < 1e7 && value.fract() == 0.0 => format!("{value}"),
        0.1..1e7 => three_digits(value),
        _ => format!("{value:.2e}"),
    };
    number + &crate::text::visible(unit.unwrap_or(""))
}

#[test]
fn rounding_never_widens_a_time() {
    let times = [0, 999, 1000, 9_996, 99_960, 999_499, 999_500, 7_200_000_000_000].map(time);
    assert_eq!(times, ["0ns", "999ns", "1.00µs", "10.0µs", "100µs", "999µs", "1.00ms", "7200s"]);
}
