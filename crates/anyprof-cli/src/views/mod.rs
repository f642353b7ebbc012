//! The ways to look at one report.

pub mod filter;
pub mod flat;
mod threads;

use anyprof_report::table::{Look, Table, Tone};
use anyprof_report::units::time;
use anyprof_report::{Order, Report, Row};

use self::filter::Filter;

/// What `anyprof report` shows.
pub struct View {
    pub all: bool,
    pub flat: bool,
    pub threads: bool,
    pub sort: Option<SortKey>,
    pub filter: Filter,
}

/// What rows are sorted by. The largest come first.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum SortKey {
    #[value(aliases = ["total", "time", "share"])]
    Wall,
    #[value(name = "self", aliases = ["self-time", "self_time"])]
    SelfTime,
    Busy,
    #[value(alias = "count")]
    Calls,
    #[value(aliases = ["avg", "average"])]
    Mean,
    #[value(alias = "median")]
    P50,
    P99,
    Max,
    Name,
}

pub fn mean_ns(row: &Row) -> u64 {
    row.total_ns / row.calls.max(1)
}

impl View {
    pub fn order(&self) -> Order {
        match self.sort.unwrap_or(if self.flat { SortKey::SelfTime } else { SortKey::Wall }) {
            SortKey::Wall => anyprof_report::longest_first,
            SortKey::SelfTime => |one, other| other.self_wall_ns.cmp(&one.self_wall_ns),
            SortKey::Busy => |one, other| other.total_ns.cmp(&one.total_ns),
            SortKey::Calls => |one, other| other.calls.cmp(&one.calls),
            SortKey::Mean => |one, other| mean_ns(other).cmp(&mean_ns(one)),
            SortKey::P50 => |one, other| other.p50_ns.cmp(&one.p50_ns),
            SortKey::P99 => |one, other| other.p99_ns.cmp(&one.p99_ns),
            SortKey::Max => |one, other| other.max_ns.cmp(&one.max_ns),
            SortKey::Name => |one, other| one.name.to_lowercase().cmp(&other.name.to_lowercase()),
        }
    }

    /// Whether negligible rows share a line. A filter or an order may be meant to bring them out.
    pub fn folds(&self) -> bool {
        !self.all && !self.filter.picks() && self.sort.is_none()
    }

    pub fn render(&self, mut report: Report, look: Look) -> Result<String, String> {
        if self.flat {
            flat::flatten(&mut report);
        }
        self.filter.apply(&mut report);
        self.filter.ensure_some(!report.is_empty())?;

        let tables: Vec<Table> = if self.threads {
            vec![threads::table(&report, self, look.width)?]
        } else if self.flat {
            flat::tables(&report, self, look.width)
        } else {
            return Ok(report.render_in_order(look, self.folds(), self.order()));
        };
        let mut out = String::new();
        let rank = report.rank.map_or(String::new(), |rank| format!(", rank {rank}"));
        let title = format!("anyprof: {}{rank}, {}", report.program, time(report.elapsed_ns));
        look.paragraph(&mut out, Tone::Heading, &title);
        for table in tables {
            table.write(&mut out, look);
        }
        let notices = report.notices(!self.all);
        out += if notices.is_empty() { "" } else { "\n" };
        for notice in notices {
            look.paragraph(&mut out, notice.tone, &notice.text);
        }
        Ok(out)
    }
}
