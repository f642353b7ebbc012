//! Runs a program under Nsight Systems, and reads the SQLite export.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Finished, Message, Program, Timeline, Zone, tool};

const MARK: i64 = 34;
const THREAD_NAME: i64 = 39;
const PUSH_POP: i64 = 59;
const START_END: i64 = 60;

const PRINT_ROWS: &str = "import json, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
tables = [name for name, in database.execute('select name from sqlite_master')]
print(json.dumps(list(database.execute(sys.argv[3])) if sys.argv[2] in tables else []))";

const EVENTS: &str = "
    with domains as materialized (select * from NVTX_EVENTS where eventType = 75),
        categories as materialized (select * from NVTX_EVENTS where eventType = 33)
    select e.eventType, e.start, e.end, e.globalTid, coalesce(s.value, e.text, ''), e.color,
        (select text from categories where (domainId, category) = (e.domainId, e.category)),
        (select text from domains where domainId = e.domainId),
        coalesce(e.int64Value, e.uint64Value, e.doubleValue)
    from NVTX_EVENTS e left join StringIds s on s.id = e.textId
    order by e.start, e.end is not null, e.end desc";

const SAMPLES: &str = "
    select s.value, coalesce(d.intVal, d.doubleVal), e.timestamp from GENERIC_EVENTS e
    join GENERIC_EVENT_TYPES t using (typeId) join StringIds s on s.id = t.nameId
    join GENERIC_EVENT_DATA d using (genericEventId) order by e.timestamp";

pub struct Nsys(PathBuf);

impl Nsys {
    /// A version that `scripts/tools` knows.
    pub fn version(version: &str) -> Option<Self> {
        tool(&format!("nsys {version}")).map(Self)
    }

    /// The program under nsys with more options, and with NVTX alone running in it.
    pub fn launcher(&self, program: Program, options: &[&str]) -> Program {
        let usual = "profile -t nvtx -s none --cpuctxsw=none -f true -o report --export=sqlite";
        let options: Vec<_> = usual.split(' ').chain(options.iter().copied()).collect();
        // Runs that share a temporary folder wait for each other's locks.
        let folder = program.folder().to_owned();
        program.env("ANYPROF", "nvtx").env("TMPDIR", folder).under(&self.0, &options)
    }

    #[track_caller]
    pub fn profile(&self, program: Program) -> (Finished, Timeline) {
        let finished = self.launcher(program, &[]).run();
        let timeline = read(&finished);
        (finished, timeline)
    }

    /// What nsys has when it is stopped from outside, once the program has printed `paused`.
    #[track_caller]
    pub fn cut(&self, program: Program) -> Timeline {
        let folder = program.folder().to_owned();
        let session = format!("cut{}", folder.file_name().unwrap().display());
        let running = self.launcher(program, &["--session-new", &session]).start();
        running.wait_for_output("paused");
        let stop = Program::new(&self.0).args(["stop", "--session", &session]);
        stop.env("TMPDIR", folder).run().succeeded();
        read(&running.finish())
    }
}

fn rows(database: &Path, table: &str, query: &str) -> Vec<Vec<Value>> {
    let python = Program::new("python3").args(["-c", PRINT_ROWS]).arg(database);
    serde_json::from_str(&python.args([table, query]).run().succeeded().stdout).unwrap()
}

/// The report of a finished [`Nsys::launcher`]. Nesting is judged by time, as a reader sees it.
/// A mark is a message, and also a note of the zone that it lies in.
#[track_caller]
pub fn read(nsys: &Finished) -> Timeline {
    let database = nsys.path("report.sqlite");
    assert!(database.exists() && !nsys.stderr.contains("mport"), "{nsys:?}");
    let mut timeline = Timeline::default();
    let mut open: HashMap<u64, Vec<(usize, i64)>> = HashMap::new();
    for row in rows(&database, "NVTX_EVENTS", EVENTS) {
        let text = |column: usize| row[column].as_str().map(String::from);
        let (begin, end) = (row[1].as_i64().unwrap(), row[2].as_i64());
        let (thread, name) = (row[3].as_u64().unwrap_or(0), text(4).unwrap());
        let color = row[5].as_i64().map(|argb| argb as u32 & 0xff_ffff);
        let (category, domain, has_ended) = (text(6), text(7), end.is_some());
        let path = name.clone();
        let mut zone =
            Zone { thread, path, name, color, category, domain, has_ended, notes: vec![] };

        let open = open.entry(thread).or_default();
        open.retain(|&(_, end)| end > begin);
        match row[0].as_i64().unwrap() {
            PUSH_POP => {
                let end = end.unwrap_or(i64::MAX);
                if let Some(&(parent, parent_end)) = open.last() {
                    zone.path = format!("{}/{}", timeline.zones[parent].path, zone.name);
                    assert!(
                        end <= parent_end,
                        "outlasts its parent by {}: {zone:?}",
                        end - parent_end
                    );
                }
                open.push((timeline.zones.len(), end));
                timeline.zones.push(zone);
            }
            START_END => timeline.ranges.push(zone),
            THREAD_NAME => _ = timeline.thread_names.insert(thread, zone.name),
            MARK => {
                let has_value = !row[8].is_null();
                let text =
                    if has_value { format!("{} = {}", zone.name, row[8]) } else { zone.name };
                if let Some(&(parent, _)) = open.last() {
                    timeline.zones[parent].notes.push(text.clone());
                }
                timeline.messages.push(Message { thread, text, color });
            }
            _ => {}
        }
    }
    for row in rows(&database, "GENERIC_EVENT_DATA", SAMPLES) {
        let samples = timeline.plots.entry(row[0].as_str().unwrap().into()).or_default();
        samples.push(row[1].as_f64().unwrap());
    }
    timeline
}
