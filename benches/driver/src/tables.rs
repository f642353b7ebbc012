//! Markdown tables.

/// About three significant digits.
pub fn number(value: f64) -> String {
    let decimals = usize::from(value.abs() < 100.0) + usize::from(value.abs() < 10.0);
    format!("{value:.decimals$}")
}

/// `columns` are separated by `|`. One that ends in `:` is aligned to the right.
pub fn table(title: &str, columns: &str, rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let heads = columns.split('|').map(|head| head.trim_end_matches(':').to_owned()).collect();
    let rule = |head: &str| if head.ends_with(':') { "---:" } else { "---" }.to_owned();
    let lines = [heads, columns.split('|').map(rule).collect()].into_iter().chain(rows);
    let lines: String =
        lines.map(|cells: Vec<String>| format!("| {} |\n", cells.join(" | "))).collect();
    format!("\n### {title}\n\n{lines}")
}
