//! Profiled locks, in the viewer's lock view.

use testkit::or_skip;
use testkit::tracy::{self, Lock};

use crate::program;

#[test]
fn locks_show_their_waits_and_stay_within_tracys_limits() {
    for appends in ["on", "off"] {
        let program = program("tracy_locks").env("ANYPROF_TRACY_APPEND", appends);
        let (finished, capture) = or_skip!(tracy::capture(program));
        assert_eq!(finished.succeeded().stderr, "");
        let rows =
            |name| -> Vec<&Lock> { capture.locks.values().filter(|it| it.name == name).collect() };

        let [contended] = rows("contended")[..] else { panic!("{:?}", capture.locks.keys()) };
        assert_eq!(contended.steps, ["wait", "obtain", "wait", "release", "obtain", "release"]);

        let round = ["wait", "obtain", "release", "read wait", "read obtain", "read release"];
        assert_eq!(rows("table")[0].steps, round.repeat(3));

        let steps: Vec<_> = rows("short-lived").iter().map(|row| row.steps.len()).collect();
        assert_eq!(steps, [3 * 20_000], "one lock after another shares one row");

        let threads: Vec<_> = rows("crowded").iter().map(|row| row.threads.len()).collect();
        assert_eq!(threads, [64, 36]);
    }
}
