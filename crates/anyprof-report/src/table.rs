//! Text tables that fit a terminal, and in which the user's text stays text.

use std::fmt::Write;
use std::io;

use terminal_size::{Width, terminal_size_of};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The width where output goes to a file or a pipe, and `COLUMNS` does not say.
const UNKNOWN_WIDTH: usize = 160;
/// Optional columns give way until the first has this much room.
const NAME_ROOM: usize = 20;

/// What the output can show.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    /// In columns.
    pub width: usize,
    /// Whether to use ANSI styles.
    pub color: bool,
}

/// How a line is styled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// No style.
    Plain,
    /// Bold.
    Heading,
    /// Dim.
    Aside,
    /// Yellow.
    Warning,
    /// Red.
    Bad,
    /// Green.
    Good,
}

impl Look {
    /// For a file.
    pub const PLAIN: Self = Self { width: UNKNOWN_WIDTH, color: false };

    /// For standard error.
    pub fn of_stderr() -> Self {
        Self::new(terminal_size_of(io::stderr()), anstream::AutoStream::choice(&io::stderr()))
    }

    /// For standard output.
    pub fn of_stdout() -> Self {
        Self::new(terminal_size_of(io::stdout()), anstream::AutoStream::choice(&io::stdout()))
    }

    fn new<H>(size: Option<(Width, H)>, choice: anstream::ColorChoice) -> Self {
        let asked = || std::env::var("COLUMNS").ok()?.trim().parse().ok();
        let width = size.map(|(Width(width), _)| width.into()).or_else(asked);
        Self {
            width: width.unwrap_or(UNKNOWN_WIDTH).max(20),
            color: choice != anstream::ColorChoice::Never,
        }
    }

    fn line(self, out: &mut String, tone: Tone, text: &str) {
        let code = match tone {
            Tone::Plain => None,
            Tone::Heading => Some(1),
            Tone::Aside => Some(2),
            Tone::Bad => Some(31),
            Tone::Good => Some(32),
            Tone::Warning => Some(33),
        };
        let _ = match code.filter(|_| self.color) {
            Some(code) => writeln!(out, "\x1b[{code}m{}\x1b[0m", text.trim_end()),
            None => writeln!(out, "{}", text.trim_end()),
        };
    }

    /// Writes `text`, wrapped at spaces. A word too long for a line stays whole, to be pasted.
    pub fn paragraph(self, out: &mut String, tone: Tone, text: &str) {
        let mut line = String::new();
        for word in visible(text).split_inclusive(' ') {
            if !line.trim().is_empty() && line.width() + word.trim_end().width() > self.width {
                self.line(out, tone, &std::mem::replace(&mut line, "  ".into()));
            }
            line.push_str(word);
        }
        self.line(out, tone, &line);
    }
}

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

/// `text`, cut with an ellipsis if it is wider than `width`.
pub fn clipped(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// A left-aligned column of names, and right-aligned columns of figures.
#[derive(Debug)]
pub struct Table {
    rows: Vec<(Tone, Vec<String>)>,
    /// The columns to leave out when space is short, least useful first.
    optional: &'static [usize],
}

impl Table {
    /// A table with only its heading.
    pub fn new(headings: &[&str], optional: &'static [usize]) -> Self {
        let mut table = Self { rows: Vec::new(), optional };
        table.row(Tone::Heading, headings);
        table
    }

    /// Adds a row. Missing cells are blank.
    pub fn row(&mut self, tone: Tone, cells: &[impl AsRef<str>]) {
        self.rows.push((tone, cells.iter().map(|cell| visible(cell.as_ref())).collect()));
    }

    /// Writes a blank line and the table, unless it has no rows.
    pub fn write(&self, out: &mut String, look: Look) {
        let [(_, headings), _, ..] = &self.rows[..] else { return };
        let widest = |column| {
            self.rows
                .iter()
                .filter_map(|(_, cells)| cells.get(column))
                .map(|cell: &String| cell.width())
                .max()
        };
        let mut widths: Vec<usize> =
            (0..headings.len()).map(|column| widest(column).unwrap_or(0)).collect();
        let figures = |widths: &[usize], gap| -> usize {
            widths[1..].iter().filter(|&&width| width > 0).map(|width| width + gap).sum()
        };
        for &column in self.optional {
            if widths[0].min(NAME_ROOM) + figures(&widths, 1) > look.width {
                widths[column] = 0;
            }
        }
        let gap = if widths[0] + figures(&widths, 2) <= look.width { 2 } else { 1 };
        widths[0] = widths[0].min(look.width.saturating_sub(figures(&widths, gap)).max(4));

        out.push('\n');
        for (tone, cells) in &self.rows {
            let mut line = clipped(&cells[0], widths[0]);
            line += &" ".repeat(widths[0].saturating_sub(line.width()));
            for (cell, &width) in cells.iter().zip(&widths).skip(1).filter(|(_, width)| **width > 0)
            {
                line += &" ".repeat(gap + width - cell.width());
                line += cell;
            }
            look.line(out, *tone, &line);
        }
    }

    /// Writes the table as Markdown, with bad rows in bold.
    pub fn write_markdown(&self, out: &mut String) {
        for (index, (tone, cells)) in self.rows.iter().enumerate() {
            for (column, cell) in cells.iter().enumerate() {
                let emphasis = if *tone == Tone::Bad && !cell.is_empty() { "**" } else { "" };
                let _ = write!(out, "| {emphasis}");
                for character in cell.trim().chars() {
                    if column == 0 && "\\`*_[]<>|&~@#$!".contains(character) {
                        out.push('\\');
                    }
                    out.push(character);
                }
                let _ = write!(out, "{emphasis} ");
            }
            out.push_str("|\n");
            if index == 0 {
                let _ = writeln!(out, "|---|{}", "--:|".repeat(cells.len() - 1));
            }
        }
    }
}
