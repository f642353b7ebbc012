//! What each call costs while backends are compiled in and none records.

use std::collections::BTreeMap;

use testkit::Program;

use crate::compiler::rustc;

/// On x86-64 the test of the loaded value is an instruction of its own.
const LOAD_AND_BRANCH: u32 = 3;
/// A future looks at the gate when it is made and when it is polled, and at itself when it ends.
const FUTURE: u32 = 20;
/// A lock looks at the gate, and fills a guard that is tested again when it is dropped.
const LOCK: u32 = 35;

#[test]
fn an_idle_call_is_one_load_and_a_branch() {
    let built = rustc("idle.rs", "-Copt-level=3 -Cstrip=debuginfo").run().succeeded();
    let run = Program::new(built.path("idle")).run().succeeded();
    let counts = run.stdout.lines().map(|line| line.rsplit_once(' ').unwrap());
    let counts: BTreeMap<_, u32> = counts.map(|(name, n)| (name, n.parse().unwrap())).collect();
    assert_eq!(counts.len(), 20);
    for (name, count) in counts.iter().filter(|(name, _)| !name.starts_with("std's")) {
        let limit = match counts.get(&*format!("std's {name}")) {
            Some(plain) => plain + LOCK,
            None if *name == "future" => FUTURE,
            None => LOAD_AND_BRANCH,
        };
        assert!((2..=limit).contains(count), "{name}: {counts:#?}");
    }
}
