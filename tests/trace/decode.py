"""Reads a trace with Perfetto's official schema, and prints its tracks and events as JSON.

It fails on whatever a viewer would drop or misread: an unknown field, id or track, an end with no
beginning, an arrow with no slice at one end, or slices too deep for one track.
"""

import json
import sys
from collections import defaultdict

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

UNIX_CLOCK, BOOT_CLOCK = 1, 6
DEEPEST = 512


class Sequence:
    def __init__(self):
        self.names, self.categories, self.clocks = {}, {}, {}
        self.track, self.clock = 0, BOOT_CLOCK

    def update(self, packet):
        if packet.HasField("trace_packet_defaults"):
            self.track = packet.trace_packet_defaults.track_event_defaults.track_uuid
            self.clock = packet.trace_packet_defaults.timestamp_clock_id or BOOT_CLOCK
        if packet.HasField("interned_data"):
            self.names.update((entry.iid, entry.name) for entry in packet.interned_data.event_names)
            self.categories.update((entry.iid, entry.name) for entry in packet.interned_data.event_categories)
        if packet.HasField("clock_snapshot"):
            clocks = {clock.clock_id: clock for clock in packet.clock_snapshot.clocks}
            # The first release gave its Unix times the label of the boot clock.
            start = clocks[UNIX_CLOCK if UNIX_CLOCK in clocks else BOOT_CLOCK].timestamp
            self.clocks = {id: start for id in clocks if clocks[id].is_incremental}

    def time(self, packet):
        clock = packet.timestamp_clock_id or self.clock
        if clock in (UNIX_CLOCK, BOOT_CLOCK):
            return packet.timestamp
        self.clocks[clock] += packet.timestamp
        return self.clocks[clock]


def read(data):
    """The track descriptors, each track's events with their times, names and categories, and
    the Unix time of the boot if a snapshot gives it."""
    trace = Trace.FromString(data)
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "a field is not in the schema"

    sequences, tracks, events, boot = defaultdict(Sequence), {}, defaultdict(list), None
    for packet in trace.packet:
        id = packet.trusted_packet_sequence_id
        if packet.sequence_flags & TracePacket.SEQ_INCREMENTAL_STATE_CLEARED:
            assert id != 0
            sequences[id] = Sequence()
        sequence = sequences[id]
        sequence.update(packet)
        times = {clock.clock_id: clock.timestamp for clock in packet.clock_snapshot.clocks}
        if UNIX_CLOCK in times and BOOT_CLOCK in times:
            boot = times[UNIX_CLOCK] - times[BOOT_CLOCK]
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
        elif packet.HasField("track_event"):
            event = packet.track_event
            name = sequence.names[event.name_iid] if event.name_iid else event.name
            category = "".join([*event.categories, *(sequence.categories[id] for id in event.category_iids)])
            events[event.track_uuid or sequence.track].append((sequence.time(packet), name, category, event))
    return tracks, events, boot


def describe(track, tracks):
    """Its kind, its name, and its process's name and id."""
    if track.HasField("thread"):
        (process,) = [other.process for other in tracks.values() if other.process.pid == track.thread.pid]
        return ["thread", track.thread.thread_name, process.process_name, process.pid]
    if track.HasField("process"):
        return ["process", "", track.process.process_name, track.process.pid]
    kind = f"counter {track.counter.unit_name}".strip() if track.HasField("counter") else "other"
    return [kind, track.name, *describe(tracks[track.parent_uuid], tracks)[2:]]


def notes(event):
    return [f"{note.name}={getattr(note, note.WhichOneof('value'))}" for note in event.debug_annotations]


def nest(events, arrows, takes_legacy_events):
    """Rows of kind, path, category, beginning, end and notes. A sample has its value as its end.

    It adds the slices at both ends of each arrow to `arrows`."""
    rows, stack, for_the_next = [], [], []
    for time, name, category, event in sorted(events, key=lambda event: event[0]):
        if event.HasField("legacy_event"):
            flow = event.legacy_event
            assert takes_legacy_events, "Perfetto drops a legacy event on a track that it may merge"
            if chr(flow.phase) == "s" or flow.bind_to_enclosing:
                arrows[flow.unscoped_id].append((time, chr(flow.phase), stack[-1]))
            else:
                for_the_next.append(flow.unscoped_id)
            continue
        if event.type == TrackEvent.TYPE_SLICE_BEGIN:
            path = f"{stack[-1][1]}/{name}" if stack else name
            rows.append(["slice", path, category, time, None, notes(event)])
            stack.append(rows[-1])
            assert len(stack) < DEEPEST, "slices are too deep for one track"
        elif event.type == TrackEvent.TYPE_SLICE_END:
            row = stack.pop()
            row[4:] = time, row[5] + notes(event)
        elif event.type == TrackEvent.TYPE_INSTANT:
            rows.append(["instant", name, category, time, time, notes(event)])
        else:
            assert event.type == TrackEvent.TYPE_COUNTER
            rows.append(["sample", "", "", time, getattr(event, event.WhichOneof("counter_value_field")), []])
        if event.type in (TrackEvent.TYPE_SLICE_BEGIN, TrackEvent.TYPE_INSTANT):
            for phase, ids in (("s", event.flow_ids), ("f", [*event.terminating_flow_ids, *for_the_next])):
                for id in ids:
                    arrows[id].append((time, phase, rows[-1]))
            for_the_next.clear()
    return rows


with open(sys.argv[1], "rb") as file:
    tracks, events, boot = read(file.read())
arrows = defaultdict(list)
shown = []
for uuid, its_events in events.items():
    track = tracks[uuid]
    is_alone = track.HasField("thread") or track.sibling_merge_behavior == track.SIBLING_MERGE_BEHAVIOR_NONE
    shown.append([*describe(track, tracks), nest(its_events, arrows, is_alone)])
for ends in arrows.values():
    (_, start, parent), (_, finish, child) = sorted(ends, key=lambda end: end[0])
    assert (start, finish) == ("s", "f")
    child[5].append(f"arrow from {parent[1]}")
print(json.dumps([boot, shown]))
