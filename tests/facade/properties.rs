//! Random programs against their model.

#[path = "../programs/random.rs"]
#[expect(dead_code, reason = "its entry point is for the tests of the other backends")]
mod random;

use std::collections::HashMap;

use self::random::{Expected, Script};
use crate::spy::{self, Seen, check};

/// The spy's lines for each thread name, without their options.
fn by_thread(seen: Vec<Seen>) -> HashMap<String, Vec<String>> {
    let (mut names, mut lines) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    for Seen { thread, site, line } in seen {
        let line = match line.split_once(' ').unwrap() {
            ("#", about) => {
                let name = about.strip_prefix("name ").and_then(|name| name.split('"').nth(1));
                names.extend(name.map(|name| (thread, name.to_owned())));
                continue;
            }
            ("begin", _) => format!("begin {}", site.unwrap().name),
            ("end", _) => "end".to_owned(),
            ("text" | "value", note) => format!("note {note}"),
            _ => line,
        };
        lines.entry(names[&thread].clone()).or_default().push(line);
    }
    lines
}

fn compare_with_the_model(seed: u64) {
    let script = Script::generate(seed);
    script.run();
    let mut got = by_thread(spy::take_all());
    for (thread, events) in script.expected() {
        let expected = events.iter().map(|event| match event {
            Expected::Begin(name) => format!("begin {name}"),
            Expected::End => "end".to_owned(),
            Expected::Log(text) => format!("log {text}"),
            Expected::Note(text) => format!("note {text}"),
        });
        let (expected, got) = (Vec::from_iter(expected), got.remove(&thread).unwrap_or_default());
        let same = got.iter().zip(&expected).take_while(|(got, expected)| got == expected).count();
        assert_eq!(got.get(same), expected.get(same), "seed {seed}, {thread}, event {same}");
    }
    assert!(got.is_empty());
}

#[test]
fn random_programs_match_the_model() {
    check(|| (0..200).for_each(compare_with_the_model));
}

#[cfg(all(feature = "recorder", target_os = "linux"))]
#[test]
fn random_programs_make_no_memory_error_under_valgrind() {
    let program = spy::spied(|| {
        (0..3).for_each(compare_with_the_model);
        assert!(!anyprof::report().is_empty());
    });
    if std::process::Command::new("valgrind").arg("--version").output().is_err() {
        assert!(std::env::var_os("CI").is_none(), "valgrind is missing");
        // Unlike `eprintln!`, this shows for a test that passes.
        return std::io::Write::write_all(&mut std::io::stderr(), b"SKIPPED: no valgrind\n")
            .unwrap();
    }
    let options = ["--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=definite"];
    let program = program.env("ANYPROF", "custom,recorder").env("ANYPROF_TRACE", "run.pftrace");
    let run = program.under("valgrind", &options).run().succeeded();
    assert!(run.stderr.contains("ERROR SUMMARY: 0 errors"), "{}", run.stderr);
}
