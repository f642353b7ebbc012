use proptest::prelude::*;

use super::*;

const BUILT: &[Backend] = &[Backend::Tracy, Backend::Recorder];

fn read(variables: &[(&str, &str)]) -> (Settings, Vec<String>) {
    let mut settings = Settings::from(Config::new());
    let lookup = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, v)| v.into());
    let mistakes = settings.apply(BUILT, &lookup);
    (settings, mistakes)
}

#[test]
fn values_as_people_type_them_read_like_clean_ones() {
    let clean = read(&[
        ("ANYPROF", "tracy,recorder"),
        ("ANYPROF_TRACY_WAIT", "1500ms"),
        ("ANYPROF_NVTX_BATCH", "0"),
        ("TRACY_PORT", "9000"),
        ("ANYPROF_REPORT", "My Run.json"),
    ]);
    assert_eq!(clean.0.tracy_wait, Duration::from_millis(1500));
    assert_eq!(clean.1, [""; 0]);
    for wait in ["1.5", " 1.5 S ", "1s 500MS\r"] {
        let typed = read(&[
            ("ANYPROF", " Tracy , RECORDER,\r\n"),
            ("ANYPROF_TRACY_WAIT", wait),
            ("ANYPROF_NVTX_BATCH", "Off "),
            ("ANYPROF_TRACY_LISTEN", "LocalHost"),
            ("TRACY_PORT", "'9000'"),
            ("ANYPROF_REPORT", "\"My Run.json\"\r"),
            ("ANYPROF_TRACE", " "),
        ]);
        assert_eq!(typed, clean);
    }
}

#[test]
fn a_bad_value_is_named_and_keeps_the_default() {
    for name in ["ANYPROF_TRACY_WAIT", "ANYPROF_TRACY_LISTEN", "ANYPROF_NVTX_BATCH", "TRACY_PORT"] {
        let (settings, mistakes) = read(&[(name, "-7\nx")]);
        assert_eq!(settings, read(&[]).0);
        assert_eq!(mistakes.len(), 1);
        assert!(mistakes[0].starts_with(&format!("ignoring {name}=\"-7\\nx\": it accepts ")));
    }
}

#[test]
fn a_backend_that_is_not_built_is_named_and_the_rest_run() {
    let (settings, mistakes) = read(&[("ANYPROF", "nvtx,recorder")]);
    assert_eq!(settings.backends, [Backend::Recorder]);
    assert!(
        mistakes[0].contains("\"nvtx\" in ANYPROF") && mistakes[0].ends_with("tracy, recorder")
    );
}

#[test]
fn an_output_takes_a_path_of_its_own_and_no_switch() {
    let (settings, mistakes) = read(&[("ANYPROF_REPORT", "Off"), ("ANYPROF_TRACE", "1")]);
    assert_eq!((settings.report, settings.trace), (None, None));
    assert_eq!(
        mistakes,
        [r#"ignoring ANYPROF_TRACE="1": it accepts a file's path in UTF-8, or off"#]
    );

    let (settings, mistakes) = read(&[("ANYPROF_REPORT", "run"), ("ANYPROF_TRACE", "run")]);
    assert_eq!((settings.report.as_deref(), settings.trace), (Some("run"), None));
    assert_eq!(mistakes, ["ignoring ANYPROF_TRACE: ANYPROF_REPORT has the same path"]);
}

#[test]
fn no_exit_waits_for_a_viewer_unless_a_time_is_given() {
    assert_eq!(read(&[("TRACY_NO_EXIT", "1")]).0.tracy_wait, Duration::MAX);
    let both = read(&[("TRACY_NO_EXIT", "1"), ("ANYPROF_TRACY_WAIT", "2s")]);
    assert_eq!(both.0.tracy_wait, Duration::from_secs(2));
}

#[test]
fn the_innermost_launcher_gives_the_rank() {
    for name in ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "RANK"] {
        let rank = read(&[("SLURM_PROCID", "0"), ("SLURM_NTASKS", "1"), (name, "3")]).0.rank;
        assert_eq!(rank, Some(Rank { index: 3, alone: false }));
    }
    let batch_script = read(&[("SLURM_PROCID", "0"), ("SLURM_NTASKS", "1")]).0.rank;
    assert_eq!(batch_script, Some(Rank { index: 0, alone: true }));
    assert_eq!(read(&[("RANK", "captain")]).0.rank, None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_settings_or_one_line_per_variable(
        text in "(?s).{0,20}|[0-9e.+-]{1,24} ?(s|ms|h|y|days)?|(tracy|off|all|[ ,;\"'])*",
    ) {
        let mut settings = Settings::from(Config::new());
        let mistakes = settings.apply(BUILT, &|_| Some(text.clone().into()));
        prop_assert!(mistakes.iter().all(|line| !line.contains(char::is_control)));
        prop_assert!(settings.backends.iter().all(|backend| BUILT.contains(backend)));
        prop_assert!(settings.tracy_listen.is_loopback() || text.contains(['.', ':']));
    }
}
