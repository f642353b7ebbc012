//! Text tables that fit a terminal, and in which the user's text stays text.

use std::fmt::Write;
use std::io;

use unicode_width::UnicodeWidthStr;

use crate::terminal;
use crate::text::{shortened, start_of, visible};

/// The width where output goes to a file or a pipe, and `COLUMNS` does not say.
const UNKNOWN_WIDTH: usize = 160;
/// Optional columns give way until each name has this much room after its tree lines.
const NAME_ROOM: usize = 18;
const NARROWEST_NAME: usize = 4;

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
    /// No style, and never wrapped, so that it can be pasted.
    Verbatim,
}

impl Look {
    /// For a file.
    pub const PLAIN: Self = Self { width: UNKNOWN_WIDTH, color: false };

    /// For standard error.
    pub fn of_stderr() -> Self {
        Self::new(terminal::width(io::stderr()), terminal::wants_color(io::stderr()))
    }

    /// For standard output.
    pub fn of_stdout() -> Self {
        Self::new(terminal::width(io::stdout()), terminal::wants_color(io::stdout()))
    }

    fn new(width: Option<u16>, color: bool) -> Self {
        let asked = || std::env::var("COLUMNS").ok()?.trim().parse().ok();
        let width = width.map(usize::from).or_else(asked);
        Self { width: width.unwrap_or(UNKNOWN_WIDTH).max(20), color }
    }

    fn line(self, out: &mut String, tone: Tone, text: &str) {
        let code = match tone {
            Tone::Plain | Tone::Verbatim => None,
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

    /// Writes `text`, wrapped at spaces, and inside words that are too long for a line.
    pub fn paragraph(self, out: &mut String, tone: Tone, text: &str) {
        self.wrapped(out, tone, ["", "  "], text);
    }

    /// The same, with one indent for the first line and one for the others.
    fn wrapped(self, out: &mut String, tone: Tone, [first, indent]: [&str; 2], text: &str) {
        let width = if tone == Tone::Verbatim { usize::MAX } else { self.width };
        let mut line = first.to_owned();
        for mut word in visible(text).split_inclusive(' ') {
            while !word.is_empty() {
                let piece = start_of(word, width.saturating_sub(indent.width()).max(2));
                if [&line, piece].concat().trim_end().width() > width {
                    self.line(out, tone, &std::mem::replace(&mut line, indent.into()));
                }
                line.push_str(piece);
                word = &word[piece.len()..];
            }
        }
        self.line(out, tone, &line);
    }
}

/// The tree lines in front of a name, and the name.
fn split_indent(cell: &str) -> (&str, &str) {
    cell.split_at(cell.len() - cell.trim_start_matches(['│', '├', '└', ' ']).len())
}

fn fitted_name(cell: &str, width: usize) -> String {
    let (indent, name) = split_indent(cell);
    match width.saturating_sub(indent.width()) {
        room if room >= name.width().min(NARROWEST_NAME) && indent.width() <= width => {
            indent.to_owned() + &shortened(name, room)
        }
        _ => shortened(cell, width),
    }
}

/// A left-aligned column of names, and right-aligned columns of figures.
#[derive(Debug)]
pub struct Table {
    rows: Vec<(Tone, Vec<String>)>,
    /// By row.
    remarks: Vec<String>,
    /// The columns to leave out when space is short, least useful first.
    optional: &'static [usize],
    ends_in_text: bool,
    hides_blank_columns: bool,
}

impl Table {
    /// A table with only its heading.
    pub fn new(headings: &[&str], optional: &'static [usize]) -> Self {
        let mut table = Self {
            rows: Vec::new(),
            remarks: Vec::new(),
            optional,
            ends_in_text: false,
            hides_blank_columns: false,
        };
        table.row(Tone::Heading, headings);
        table
    }

    /// Aligns the last column to the left.
    pub fn ending_in_text(self) -> Self {
        Self { ends_in_text: true, ..self }
    }

    /// Leaves out the columns in which no row has anything.
    pub fn without_blank_columns(self) -> Self {
        Self { hides_blank_columns: true, ..self }
    }

    /// Adds a text after the latest row's figures, or on a line below them if it does not fit.
    pub fn remark(&mut self, text: &str) {
        self.remarks.resize(self.rows.len() - 1, String::new());
        self.remarks.push(visible(text));
    }

    /// Adds a row. Missing cells are blank.
    pub fn row(&mut self, tone: Tone, cells: &[impl AsRef<str>]) {
        self.rows.push((tone, cells.iter().map(|cell| visible(cell.as_ref())).collect()));
    }

    /// The width of each column, 0 for those left out, and the gap between columns.
    fn layout(&self, width: usize) -> (Vec<usize>, usize) {
        let mut widths = vec![0; self.rows[0].1.len()];
        let mut name_room = 0;
        for (_, cells) in &self.rows {
            for (widest, cell) in widths.iter_mut().zip(cells) {
                *widest = cell.width().max(*widest);
            }
            let (indent, name) = split_indent(&cells[0]);
            name_room = name_room.max(indent.width() + name.width().min(NAME_ROOM));
        }
        for (column, width) in widths.iter_mut().enumerate().skip(1) {
            let is_blank =
                |(_, cells): &(_, Vec<String>)| cells.get(column).is_none_or(String::is_empty);
            if self.hides_blank_columns && self.rows[1..].iter().all(is_blank) {
                *width = 0;
            }
        }
        let figures = |widths: &[usize], gap| -> usize {
            widths[1..].iter().filter(|&&width| width > 0).map(|width| width + gap).sum()
        };
        for (rank, &column) in self.optional.iter().enumerate() {
            // The least useful column goes before any name is shortened.
            let room = if rank == 0 { widths[0] } else { name_room };
            if room.min(width / 2) + figures(&widths, 1) > width {
                widths[column] = 0;
            }
        }
        let gap = if widths[0] + figures(&widths, 2) <= width { 2 } else { 1 };
        widths[0] = widths[0].min(width.saturating_sub(figures(&widths, gap)).max(NARROWEST_NAME));
        (widths, gap)
    }

    /// Writes a blank line and the table, unless it has no rows.
    pub fn write(&self, out: &mut String, look: Look) {
        if self.rows.len() < 2 {
            return;
        }
        let (widths, gap) = self.layout(look.width);
        let shown = widths.iter().filter(|&&width| width > 0);
        let table_width = shown.map(|width| width + gap).sum::<usize>().saturating_sub(gap);
        out.push('\n');
        for (index, (tone, cells)) in self.rows.iter().enumerate() {
            let mut line = fitted_name(&cells[0], widths[0]);
            line += &" ".repeat(widths[0].saturating_sub(line.width()));
            for (column, (cell, &width)) in cells.iter().zip(&widths).enumerate().skip(1) {
                if width > 0 {
                    let is_text = self.ends_in_text && column + 1 == widths.len();
                    line += &" ".repeat(if is_text { gap } else { gap + width - cell.width() });
                    line += cell;
                }
            }
            let remark = self.remarks.get(index).filter(|remark| !remark.is_empty());
            let beside = remark.filter(|remark| table_width + 2 + remark.width() <= look.width);
            if let Some(remark) = beside {
                line += &" ".repeat((table_width + 2).saturating_sub(line.width()));
                line += remark;
            }
            look.line(out, *tone, &shortened(line.trim_end(), look.width));
            if let (Some(remark), None) = (remark, beside) {
                // The lines of the tree go on past it.
                let stem = split_indent(&cells[0]).0.replace('├', "│").replace('└', " ");
                let indent = start_of(&stem, look.width / 4).to_owned() + "    ";
                look.wrapped(out, Tone::Aside, [&indent; 2], remark);
            }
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
