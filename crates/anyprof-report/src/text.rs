//! Makes the user's text safe to print, and cuts it to a number of terminal columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// `text` with everything that could drive a terminal or reorder a line written as an escape.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control()
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// `text`, with an ellipsis for its middle if it is wider than `width`. Names that share a long
/// prefix differ at their end, and the report's markers are there too.
pub fn shortened(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let start = start_of(text, width.saturating_sub(1) / 2);
    let end = bytes_within(text.chars().rev(), width.saturating_sub(start.width() + 1));
    format!("{start}…{}", &text[text.len() - end..])
}

/// As much of `text` as fits in `width`.
pub(crate) fn start_of(text: &str, width: usize) -> &str {
    &text[..bytes_within(text.chars(), width)]
}

fn bytes_within(characters: impl Iterator<Item = char>, width: usize) -> usize {
    let mut used = 0;
    let fits = |&character: &char| {
        // This selector has no width of its own, but widens the symbol before it into an emoji.
        used += if character == '\u{fe0f}' { 1 } else { character.width().unwrap_or(1) };
        used <= width
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}

/// `file:line`, without the path to Cargo's cache in front of a dependency's file.
pub fn place(file: &str, line: u32) -> String {
    let in_cache = ["cargo/registry/src/", "cargo\\registry\\src\\"]
        .iter()
        .find_map(|cache| file.split_once(cache)?.1.split_once(['/', '\\']));
    format!("{}:{line}", in_cache.map_or(file, |(_registry, file)| file))
}

#[test]
fn places_in_dependencies_start_at_the_crate() {
    assert_eq!(place("/u/.cargo/registry/src/r-19/glam-1.0/src/a.rs", 7), "glam-1.0/src/a.rs:7");
    assert_eq!(place("crates/registry/src/lib.rs", 7), "crates/registry/src/lib.rs:7");
}
