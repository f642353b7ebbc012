"""Reads what `scripts/gpu-check record` left in the working folder."""

import csv
import functools
import json
import os
import re
import sqlite3
import struct
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

Run = namedtuple("Run", "stdout stderr")
Zone = namedtuple("Zone", "name depth begin end")


def run(name, code=0):
    saved = json.loads(Path(f"{name}.run").read_text())
    assert saved["code"] == code, f"{name} ended with {saved['code']}: {saved['stderr']}"
    return Run(saved["stdout"], saved["stderr"])


def printed(name):
    """The lines of the form `label number`."""
    return {label: int(n) for label, n in re.findall(r"^(\S+) (\d+)$", run(name).stdout, re.M)}


def warnings(name, code=0):
    lines = re.findall(r"^anyprof: (.*)", run(name, code).stderr, re.M)
    return [line for line in lines if not re.match("(probe|heat), ", line)]


def report(name, code=0):
    """The report's rows, by stream (or `host`) and zone."""
    run(name, code)
    saved = json.loads(Path(f"{name}.json").read_text())
    trees = [{"name": "host", "zones": saved["zones"]}, *saved["gpu"]]
    return {tree["name"]: {row["name"]: row for row in tree["zones"]} for tree in trees}


def gpu_calls(name, code=0):
    streams = [item for item in report(name, code).items() if item[0] != "host"]
    return {stream: {zone: row["calls"] for zone, row in rows.items()} for stream, rows in streams}


@functools.cache
def kernel_sums(name):
    """The rows of nvtx_kern_sum, by range and kernel."""
    run(name)
    nsys, saved = Path(os.environ["NSYS"]).resolve(), f"{name}.nsys-rep"
    if not Path(saved).exists():
        # An nsys that cannot start its importer leaves the raw stream.
        importer = next(nsys.parent.parent.glob("*/QdstrmImporter"))
        subprocess.check_output([importer, "-i", f"{name}.qdstrm", "-o", saved])
    stats = [nsys, "stats", "-q", "--force-export=true", "-r", "nvtx_kern_sum", "-f", "csv", saved]
    rows = csv.DictReader(subprocess.check_output(stats, text=True).strip().splitlines())
    return {(row["NVTX Range"].lstrip(":"), row["Kernel Name"]): row for row in rows}


def nsys_column(name, query):
    kernel_sums(name)
    return [value for (value,) in sqlite3.connect(f"{name}.sqlite").execute(query)]


def ncu_kernels(name):
    table = [line for line in run(name).stdout.splitlines() if line.startswith('"')]
    return [row["Kernel Name"] for row in csv.DictReader(table)]


def perfetto_tracks(name):
    """Each track's name and zones, in the order of their beginnings."""
    decoder = Path(__file__).resolve().parents[3] / "tests/trace/decode.py"
    _, tracks = json.loads(subprocess.check_output([sys.executable, "-B", decoder, name]))

    def zones(rows):
        slices = [(path.split("/"), *times) for kind, path, _, *times, _ in rows if kind == "slice"]
        return [Zone(path[-1], len(path) - 1, begin, end) for path, begin, end in slices]

    return [(track, zones(rows)) for _, track, *_, rows in tracks]


def tracy_file(name):
    """A saved capture, unpacked. Its blocks of 64 KiB are dealt to several zstd streams in turn."""
    packed = Path(name).read_bytes()
    streams, at, count = [b""] * packed[5], 6, 0
    while at < len(packed):
        (size,) = struct.unpack_from("<I", packed, at)
        streams[count % len(streams)] += packed[at + 4 : at + 4 + size]
        at, count = at + 4 + size, count + 1
    unzstd = functools.partial(subprocess.run, ["zstd", "-dc"], capture_output=True)
    streams = [unzstd(input=stream).stdout for stream in streams]
    starts = range(0, len(streams[0]), 65536)
    return b"".join(stream[start : start + 65536] for start in starts for stream in streams)


def tracy_gpu_tracks(data):
    """For each GPU context of a Tracy 0.15 capture: depth, length and age when sent, by zone."""

    def take(layout):
        nonlocal at
        at += struct.calcsize(layout)
        return struct.unpack_from(layout, data, at - struct.calcsize(layout))

    def timeline(depth):
        nonlocal cpu, gpu
        for _ in range(*take("<Q")):
            cpu_step, gpu_step = take("<qq7x")
            cpu, gpu = cpu + cpu_step, gpu + gpu_step
            begin, age = gpu, cpu - gpu
            yield from timeline(depth + 1)
            cpu_step, gpu_step = take("<qq2x")
            cpu, gpu = cpu + cpu_step, gpu + gpu_step
            yield depth, gpu - begin, age

    # A context starts with its period and its type, CUDA.
    for context in re.finditer(re.escape(struct.pack("<fB", 1, 8)), data):
        at, cpu, gpu = context.end(), 0, 0
        if take("<19xQ8x") == (1,):
            yield list(timeline(0))
