//! Pieces of sentences.

/// How many items a list names before it counts the rest.
const MOST_NAMED: usize = 4;

/// `a`, `a and b`, `a, b and c`, or `a, b, c and 7 more`.
pub fn list(items: impl IntoIterator<Item: ToString>) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > MOST_NAMED {
        let more = items.split_off(MOST_NAMED - 1).len();
        items.push(format!("{more} more"));
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// `1 run` or `3 runs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `rank 2`, or `ranks 2 and 5`.
pub fn ranks(ranks: &[u32]) -> String {
    format!("rank{} {}", if ranks.len() == 1 { "" } else { "s" }, list(ranks))
}
