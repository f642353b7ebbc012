//! Reports written in one line, so that a test shows its whole case.

use anyprof_report::{Estimate, Report, Row, ThreadShare, Tree};

pub const MS: u64 = 1_000_000;

/// Rows between commas, each as `NAME WALL_MS OPTION=VALUE...`, with a `>` for each level of depth.
///
/// The options are `calls`, `line`, `threads`, `busy`, `error` and `p99`. A row with `threads` runs
/// on workers. The line follows from the name, unless it is given.
pub fn rows(sketch: &str) -> Vec<Row> {
    let mut rows: Vec<_> = sketch.split(',').map(row).collect();
    let tree = Tree::new(&rows);
    let in_children: Vec<_> = (0..rows.len()).map(|row| tree.wall_ns(tree.children(row))).collect();
    for (row, in_children) in rows.iter_mut().zip(in_children) {
        row.self_wall_ns = row.wall_ns.saturating_sub(in_children);
        row.self_ns = anyprof_report::units::portion(row.total_ns, row.self_wall_ns, row.wall_ns);
    }
    rows
}

fn row(sketch: &str) -> Row {
    let words: Vec<_> = sketch.trim().trim_start_matches('>').split(' ').collect();
    let option = |key: &str| {
        words.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix('=')?.parse::<f64>().ok())
    };
    let ns = |ms: f64| (ms * MS as f64) as u64;
    let (name, wall_ns) = (words[0], ns(words[1].parse().unwrap()));
    let (calls, threads) =
        (option("calls").unwrap_or(1.0) as u64, option("threads").map(|it| it as u64));
    let total_ns = option("busy").map_or(wall_ns * threads.unwrap_or(1), ns);
    let thread = |index| ThreadShare {
        name: threads.map_or("main".into(), |_| format!("worker {index}")),
        threads: 1,
        calls: calls / threads.unwrap_or(1),
        busy_ns: total_ns / threads.unwrap_or(1),
        is_rest: false,
    };
    let line_of_name = name.bytes().fold(7_u32, |line, byte| (line * 31 + u32::from(byte)) % 9973);
    Row {
        name: name.into(),
        depth: sketch.trim().chars().take_while(|&it| it == '>').count() as u32,
        module: "app::core".into(),
        file: "core.rs".into(),
        line: option("line").map_or(100 + line_of_name, |line| line as u32),
        calls,
        threads: threads.unwrap_or(1),
        total_ns,
        wall_ns,
        p50_ns: total_ns / calls,
        p99_ns: option("p99").map_or(total_ns / calls, ns),
        max_ns: option("p99").map_or(total_ns / calls, ns),
        estimate: option("error").map(|ms| Estimate {
            untimed_calls: calls,
            cheap_calls: 0,
            error_ns: ns(ms),
        }),
        by_thread: (0..threads.unwrap_or(1)).map(thread).collect(),
        ..Row::default()
    }
}

/// A run that is as long as its roots on the main thread, or else as its longest root.
pub fn run(sketch: &str) -> Report {
    let zones = rows(sketch);
    let roots = zones.iter().filter(|row| row.depth == 0);
    let on_main =
        roots.clone().filter(|row| row.by_thread[0].name == "main").map(|row| row.wall_ns);
    let wall_ns = roots.map(|row| row.wall_ns).fold(on_main.sum(), u64::max);
    Report {
        program: "app".into(),
        started_unix_ns: Some(1_800_000_000_000 * MS),
        elapsed_ns: wall_ns,
        wall_ns,
        threads: 1,
        zones,
        ..Report::default()
    }
}

/// The ranks of a job that starts at second `start`, and is named after it.
pub fn job(start: u64, ranks: &[impl AsRef<str>]) -> Vec<Report> {
    let rank = |(index, sketch): (usize, &dyn AsRef<str>)| {
        let report = run(sketch.as_ref());
        Report {
            rank: Some(index as u32),
            job_size: Some(ranks.len() as u32),
            job: Some(format!("job {start}")),
            started_unix_ns: report.started_unix_ns.map(|ns| ns + start * 1000 * MS),
            ..report
        }
    };
    ranks.iter().map(|sketch| sketch as _).enumerate().map(rank).collect()
}

/// The report as version 1 would have saved it.
pub fn as_version_1(report: &Report) -> String {
    let mut saved: serde_json::Value = serde_json::from_str(&report.to_json()).unwrap();
    saved["version"] = 1.into();
    for field in ["job", "job_size", "started_unix_ns", "wall_ns"] {
        saved.as_object_mut().unwrap().remove(field);
    }
    for row in saved["zones"].as_array_mut().unwrap() {
        for field in ["wall_ns", "self_wall_ns", "by_thread"] {
            row.as_object_mut().unwrap().remove(field);
        }
    }
    saved.to_string()
}
