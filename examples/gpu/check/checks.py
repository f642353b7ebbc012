"""What must hold on a real GPU. Each check asserts, and yields the figures that it measured."""

import traceback
from collections import Counter
from pathlib import Path
from statistics import median

import readers as read

CHECKS = []
WORKERS = [f"card: worker {index}" for index in range(4)]
STREAMS = {
    "card: default stream": {"awaited": 300},
    "card: shared": {"common": 200},
    **{worker: {"outer": 50, "inner": 50} for worker in WORKERS},
}


def check(function):
    CHECKS.append(function)


def equal(found, expected):
    assert found == expected, f"found {found}, expected {expected}"


def said_once(name, text):
    lines = read.warnings(name)
    assert len(lines) == 1 and text in lines[0], lines


def lasts_a_millisecond(name):
    for stream in read.gpu_calls(name):
        for zone, row in read.report(name)[stream].items():
            yield f"{zone}: {row['p50_ns'] / 1e3:.1f} us for a kernel of 1,000"
            assert 990_000 < row["p50_ns"] < 1_050_000


def kernel_counts(name):
    return {key: int(row["Kern Inst"]) for key, row in read.kernel_sums(name).items()}


@check
def the_example_converges_on_two_streams():
    assert "1.000000 of the heat kept" in read.run("heat").stdout
    calls = {name.split(": ")[-1]: zones for name, zones in read.gpu_calls("heat").items()}
    rounds = read.report("heat")["host"]["round"]["calls"]
    compute = {"relax": rounds, "sweep": 50 * rounds}
    equal(calls, {"compute": compute, "monitor": {"measure": rounds + 1}})
    kernels = kernel_counts("nsys-heat")
    equal(kernels["sweep", "jacobi"], 50 * rounds)
    equal(kernels["Monitor:measure", "residual"], rounds + 1)


@check
def with_no_gpu_zones_stay_on_the_host():
    assert "CUDA_ERROR_NO_DEVICE" in read.run("heat-no-gpu", 1).stderr
    said_once("no-gpu", "host time")
    equal(read.report("no-gpu")["host"]["host only"]["calls"], 10)


@check
def nsys_puts_every_kernel_under_its_range():
    few = [("global", "in_global"), ("Named:named", "in_domain"), ("function", "in_function")]
    many = [("hot global", "in_hot_global"), ("Named:hot named", "in_hot_domain")]
    many += [("outer", kernel) for kernel in ["in_outer", "in_hot_global", "in_hot_domain"]]
    expected = {("", "spin"): 1, **dict.fromkeys(few, 3), **dict.fromkeys(many, 2000)}
    equal(kernel_counts("nsys-ranges"), expected)
    # A named domain gets a schema only with its first batch.
    schemas = "select schemaId from NVTX_PAYLOAD_SCHEMAS where domainId > 0"
    assert read.nsys_column("nsys-ranges", schemas), "the hot zones were not batched"


@check
def nsys_has_the_names_of_streams_and_devices():
    for kind, name in [("STREAM", "work"), ("DEVICE", "card")]:
        query = f"select name from TARGET_INFO_NVTX_CUDA_{kind}"
        equal(read.nsys_column("nsys-ranges", query), [name])


@check
def ncu_selects_the_kernels_of_a_zone():
    equal(read.ncu_kernels("ncu-global"), ["in_global"] * 3)
    equal(read.ncu_kernels("ncu-named"), ["in_domain"] * 3)
    equal(read.ncu_kernels("ncu-function"), ["in_function"] * 3)


@check
def durations_agree_with_nsys_within_5_percent():
    def compare(name, zone, kernel):
        rows = [rows for stream, rows in read.report(name).items() if stream != "host"]
        (ours,) = [stream[zone]["p50_ns"] for stream in rows if zone in stream]
        theirs = float(read.kernel_sums(name)[zone, kernel]["Med (ns)"])
        error = ours / theirs - 1
        return error, f"{zone}: {ours / 1e3:.1f} us, kernel {theirs / 1e3:.1f} us, {error:+.1%}"

    zones = [f"{stream} {us}" for stream in ["busy", "idle"] for us in [100, 200, 1000, 10000]]
    results = {zone: compare("nsys-durations", zone, "spin") for zone in zones}
    results["sweep"] = compare("nsys-heat", "sweep", "jacobi")
    for zone, (error, figures) in results.items():
        # On an idle stream the first event fires at once, so the zone includes the launch's delay.
        is_judged = zone != "idle 100"
        yield figures if is_judged else f"{figures} (not judged)"
        assert abs(error) <= 0.05 or not is_judged


@check
def the_report_has_nested_rows_for_each_stream():
    equal(read.gpu_calls("streams"), STREAMS)
    equal(read.warnings("streams"), [])
    for worker in WORKERS:
        outer, inner = (read.report("streams")[worker][zone] for zone in ["outer", "inner"])
        equal((outer["depth"], inner["depth"]), (0, 1))
        assert 400_000 < inner["p50_ns"] < 440_000 and outer["p50_ns"] > 500_000


@check
def the_trace_has_a_track_for_each_stream_on_the_cpus_clock():
    tracks, calls = read.perfetto_tracks("streams.pftrace"), {}
    for name, zones in tracks:
        calls.setdefault(name, Counter()).update(zone.name for zone in zones)
        assert all(zone.depth == 1 for zone in zones if zone.name == "inner")
    equal({name: zones for name, zones in calls.items() if name.startswith("card")}, STREAMS)

    waits = [zone for zone in dict(tracks)["main"] if zone.name == "waits"]
    pairs = list(zip(waits, dict(tracks)["card: default stream"], strict=True))
    early = max(host.begin - gpu.begin for host, gpu in pairs)
    late = max(gpu.end - host.end for host, gpu in pairs)
    yield f"GPU zones stick out of the host zone that waits by {max(early, late, 0) / 1e3:.1f} us"
    assert max(early, late) < 20_000


@check
def tracy_captures_the_gpu_zones():
    log = Path("streams.log").read_text()
    assert "Zones: 1,200" in log and "fail" not in log.lower(), log
    data = read.tracy_file("streams.tracy")
    assert all(name.encode() in data for name in STREAMS), "a track's name is missing"
    zones = [zone for track in read.tracy_gpu_tracks(data) for zone in track]
    equal(Counter(depth for depth, _, _ in zones), {0: 700, 1: 200})
    assert 400_000 < median(length for depth, length, _ in zones if depth == 1) < 440_000
    assert all(-100_000 < age < 500_000_000 for _, _, age in zones), "the clocks are not aligned"


@check
def a_graph_capture_is_undisturbed():
    equal(read.printed("capture"), {"nodes": 3})
    calls = {"GPU 0: graph": {"replay": 10}, "GPU 0: other": {"beside": 6}}
    equal((read.gpu_calls("capture"), read.warnings("capture")), (calls, []))
    assert 3e6 <= read.report("capture")["GPU 0: graph"]["replay"]["total_ns"] / 10 < 3.15e6


@check
def neither_a_zone_nor_a_flush_waits_for_the_stream():
    equal(read.printed("busy-stream"), {"waited": 0})
    equal(read.gpu_calls("busy-stream"), {"GPU 0: stream 1": {"queued": 100}})


@check
def zones_on_per_thread_default_streams_wait_for_no_other_stream():
    equal((read.printed("per-thread"), read.warnings("per-thread")), ({"waited": 0}, []))
    calls = {"GPU 0: default stream": {"null": 20}, "GPU 0: per-thread stream": {"own": 20}}
    equal(read.gpu_calls("per-thread"), calls)
    yield from lasts_a_millisecond("per-thread")


@check
def zones_on_the_legacy_stream_have_its_times_even_with_no_context_current():
    equal(read.warnings("legacy"), [])
    equal(read.gpu_calls("legacy"), {"GPU 0: default stream": {"null": 20, "cudarc": 20}})
    yield from lasts_a_millisecond("legacy")


@check
def a_green_context_has_its_zones():
    equal((read.gpu_calls("green"), read.warnings("green")), ({"GPU 0: green": {"inside": 20}}, []))
    yield from lasts_a_millisecond("green")


@check
def exit_collects_the_events_in_flight():
    for name, code in [("return-early", 0), ("exit-early", 7)]:
        late = read.report(name, code)["GPU 0: stream 1"]["late"]
        equal((late["calls"], late["unfinished"], read.warnings(name, code)), (20, 0, []))
        assert 200e6 <= late["total_ns"] < 210e6


@check
def destroyed_streams_lose_no_zone_and_pass_on_no_name():
    calls = read.gpu_calls("short-streams")
    equal(calls.pop("GPU 0: named"), {"on named": 100})
    equal(sum(map(Counter, calls.values()), Counter()), {"on unnamed": 100})


@check
def a_destroyed_or_reset_context_is_survived():
    for name in ["destroy-context", "reset-context"]:
        said_once(name, "context was destroyed")
        equal(read.gpu_calls(name)["GPU 0: default stream"]["flushed"], 40)


@check
def after_a_failed_kernel_zones_stay_on_the_host():
    equal(read.printed("crash"), {"failed": 1})
    said_once("crash", "CUDA_ERROR_LAUNCH_FAILED")
    equal(read.report("crash")["host"]["afterwards"]["calls"], 10)


@check
def compute_sanitizer_finds_no_fault():
    for name in ["sanitizer-capture", "sanitizer-return-early"]:
        assert "ERROR SUMMARY: 0 errors" in read.run(name).stdout and read.gpu_calls(name)


@check
def a_zone_costs_at_most_20_percent_more_than_recording_a_pair_of_events():
    equal(read.gpu_calls("cost-report"), {"GPU 0: stream 1": {"empty": 210_000}})
    assert "Zones: 210,000" in Path("cost-tracy.log").read_text()
    ratios = []
    for backend in ["report", "trace", "tracy"]:
        equal(read.warnings(f"cost-{backend}"), [])
        pooled, pair, zone = read.printed(f"cost-{backend}").values()
        ratios.append(zone / pair)
        yield (
            f"{backend}: {zone} ns; {zone / pair:.2f}x one pair of events ({pair} ns); "
            f"{zone / pooled:.2f}x pooled events ({pooled} ns, not judged)"
        )
    assert max(ratios) <= 1.2


@check
def under_nsys_a_zone_slows_launches_less_than_a_local_range():
    ns = read.printed("nsys-launches")
    for name, cost in ns.items():
        yield f"{name}: {cost} ns a launch, {cost / ns['plain'] - 1:+.1%}"
    assert ns["profile_scope"] < ns["nvtx::LocalRange"]


def run_all():
    """Prints every result, and returns the exit code."""
    print(read.run("gpu").stdout + read.run("nsys").stdout)
    failures = 0
    for function in CHECKS:
        figures, verdict = [], "ok"
        try:
            figures.extend(function() or [])
        except Exception:
            figures.append(traceback.format_exc(limit=-1))
            failures, verdict = failures + 1, "FAILED"
        print(f"{verdict:7}{function.__name__.replace('_', ' ')}", *figures, sep="\n         ")
    print(f"\n{len(CHECKS) - failures} of {len(CHECKS)} checks hold")
    return int(failures > 0)
