//! Turns the items that a viewer received into what it shows.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::wire::{self, Item};
use crate::{Message, Timeline, Zone};

/// Stands for a name that never arrived.
const UNKNOWN: &str = "???";

const ZONE_TEXT: u8 = 0;
const ZONE_NAME: u8 = 1;
const MESSAGE: u8 = 2;
const COLORED_MESSAGE: u8 = 3;
const CALL_STACK: u8 = 10;
const FIRST_SAMPLE: u8 = 12;
const LAST_SAMPLE: u8 = 17;
const FIRST_ZONE_BEGIN: u8 = 19;
const LAST_ZONE_BEGIN: u8 = 24;
const FIRST_ZONE_END: u8 = 25;
const LAST_ZONE_END: u8 = 27;
const LOCK_WAIT: u8 = 28;
const LOCK_OBTAIN: u8 = 29;
const LOCK_RELEASE: u8 = 30;
const READ_WAIT: u8 = 31;
const READ_OBTAIN: u8 = 32;
const READ_RELEASE: u8 = 33;
const ALLOCATION: u8 = 35;
const PLOT_INTEGER: u8 = 55;
const PLOT_FLOAT: u8 = 57;
const SECTION_ENTER: u8 = 70;
const SECTION_LEAVE: u8 = 71;
const THREAD: u8 = 75;
const ZONE_COLOR: u8 = 81;
const ZONE_VALUE: u8 = 82;
const FRAME_MARK: u8 = 83;
const FRAME_END: u8 = 85;
const LOCATION: u8 = 87;
const LOCK_ANNOUNCE: u8 = 88;
const LITERAL_MESSAGE: u8 = 91;
const PLOT_STYLE: u8 = 106;
const LONG_TEXT: u8 = 112;
const SHORT_TEXT: u8 = 114;
const STRING: u8 = 119;
const THREAD_NAME: u8 = 120;
const PLOT_NAME: u8 = 121;
const FRAME_NAME: u8 = 125;

#[derive(Debug, PartialEq)]
pub struct PlotStyle {
    pub is_memory: bool,
    pub is_stepped: bool,
}

/// One row of the viewer's lock view.
#[derive(Debug, Default)]
pub struct Lock {
    pub name: String,
    /// In order: `wait`, `obtain` and `release`, with `read ` before those of a reader.
    pub steps: Vec<&'static str>,
    pub threads: HashSet<u64>,
}

#[derive(Default)]
pub struct Capture {
    timeline: Timeline,
    /// Of each message: 2 is information, 3 a warning.
    pub severities: Vec<u8>,
    /// The file and line of each static name.
    pub locations: BTreeMap<String, (String, u32)>,
    /// How many frames ended in each series. The main one has no name.
    pub frames: BTreeMap<String, usize>,
    pub plot_styles: BTreeMap<String, PlotStyle>,
    pub allocated_sizes: Vec<u64>,
    /// By id.
    pub locks: BTreeMap<u64, Lock>,
    /// How many ranges each category has.
    pub range_categories: BTreeMap<u64, usize>,
    pub range_ends: usize,
    pub call_stacks: usize,
    pub samples: usize,
}

impl std::ops::Deref for Capture {
    type Target = Timeline;

    fn deref(&self) -> &Timeline {
        &self.timeline
    }
}

impl Capture {
    pub(super) fn read(received: &[u8]) -> Self {
        let stream = wire::decompress(received);
        let mut reader = Reader::default();
        // The answers to the viewer's questions come after the events that raised them.
        wire::items(&stream).for_each(|item| reader.learn(item));
        wire::items(&stream).for_each(|item| reader.show(item));
        let zones = &mut reader.capture.timeline.zones;
        for (index, parent) in reader.parents.into_iter().enumerate() {
            let outer = parent.map_or(String::new(), |parent| format!("{}/", zones[parent].path));
            zones[index].path = outer + &zones[index].name;
        }
        reader.capture
    }
}

#[derive(Default)]
struct Reader<'a> {
    capture: Capture,
    strings: HashMap<u64, String>,
    /// In the order in which the viewer asked for them, which is that of their first use.
    locations: Vec<Item<'a>>,
    location_at: HashMap<u64, usize>,
    thread: u64,
    /// Belongs to the next item.
    text: String,
    open_zones: HashMap<u64, Vec<usize>>,
    parents: Vec<Option<usize>>,
    /// A section that ends on another thread may arrive with its end first.
    left_sections: HashSet<u64>,
}

impl<'a> Reader<'a> {
    fn learn(&mut self, item: Item<'a>) {
        let thread_names = &mut self.capture.timeline.thread_names;
        match item.kind {
            STRING | PLOT_NAME | FRAME_NAME => _ = self.strings.insert(item.address(), item.text()),
            THREAD_NAME => _ = thread_names.insert(item.address(), item.text()),
            LOCATION => self.locations.push(item),
            SECTION_LEAVE => _ = self.left_sections.insert(item.number(8, 4)),
            _ => {}
        }
    }

    fn string(&self, address: u64) -> String {
        let absent = if address == 0 { "" } else { UNKNOWN };
        self.strings.get(&address).map_or(absent, String::as_str).into()
    }

    fn innermost(&mut self) -> &mut Zone {
        &mut self.capture.timeline.zones[*self.open_zones[&self.thread].last().unwrap()]
    }

    fn location(&mut self, address: u64) -> Option<Item<'a>> {
        let next = self.location_at.len();
        self.locations.get(*self.location_at.entry(address).or_insert(next)).copied()
    }

    fn lock_step(&mut self, item: Item<'a>) {
        let (step, id_at, thread_at) = match item.kind {
            LOCK_WAIT => ("wait", 4, Some(0)),
            LOCK_OBTAIN => ("obtain", 4, Some(0)),
            LOCK_RELEASE => ("release", 0, None),
            READ_WAIT => ("read wait", 4, Some(0)),
            READ_OBTAIN => ("read obtain", 4, Some(0)),
            _ => ("read release", 0, Some(12)),
        };
        let lock = self.capture.locks.get_mut(&item.number(id_at, 4)).expect("an announced lock");
        lock.steps.push(step);
        lock.threads.extend(thread_at.map(|offset| item.number(offset, 4)));
    }

    fn begin_zone(&mut self, location_address: u64) {
        let is_new = !self.location_at.contains_key(&location_address);
        let mut zone = Zone { thread: self.thread, name: UNKNOWN.into(), ..Zone::default() };
        if let Some(location) = self.location(location_address) {
            (zone.name, zone.color) = (self.string(location.number(0, 8)), location.color(28));
            if is_new {
                let place = (self.string(location.number(16, 8)), location.number(24, 4) as u32);
                self.capture.locations.insert(zone.name.clone(), place);
            }
        }
        let open = self.open_zones.entry(self.thread).or_default();
        self.parents.push(open.last().copied());
        open.push(self.capture.zones.len());
        self.capture.timeline.zones.push(zone);
    }

    fn show(&mut self, item: Item<'a>) {
        let (text, thread) = (std::mem::take(&mut self.text), self.thread);
        match item.kind {
            THREAD => self.thread = item.number(0, 4),
            LONG_TEXT | SHORT_TEXT => self.text = item.text(),
            FIRST_ZONE_BEGIN..=LAST_ZONE_BEGIN => self.begin_zone(item.address()),
            FIRST_ZONE_END..=LAST_ZONE_END => {
                self.innermost().has_ended = true;
                self.open_zones.get_mut(&thread).unwrap().pop();
            }
            ZONE_NAME => self.innermost().name = text,
            ZONE_TEXT => self.innermost().notes.push(text),
            ZONE_VALUE => self.innermost().notes.push(item.number(0, 8).to_string()),
            ZONE_COLOR => self.innermost().color = item.color(0),
            MESSAGE | COLORED_MESSAGE => {
                let (color, level_at) =
                    if item.kind == MESSAGE { (None, 8) } else { (item.color(8), 11) };
                self.capture.severities.push(item.number(level_at, 1) as u8 >> 4);
                self.capture.timeline.messages.push(Message { thread, text, color });
            }
            LITERAL_MESSAGE => {
                let text = self.string(item.number(9, 7));
                self.capture.severities.push(item.number(8, 1) as u8 >> 4);
                self.capture.timeline.messages.push(Message { thread, text, color: None });
            }
            LOCK_ANNOUNCE => {
                let function = self.location(item.number(12, 8)).map(|it| it.number(8, 8));
                let name = function.map_or(UNKNOWN.into(), |address| self.string(address));
                self.capture.locks.insert(item.number(0, 4), Lock { name, ..Lock::default() });
            }
            LOCK_WAIT..=READ_RELEASE => self.lock_step(item),
            PLOT_INTEGER | PLOT_FLOAT => {
                let (name, bits) = (self.string(item.number(0, 8)), item.number(16, 8));
                let value =
                    if item.kind == PLOT_FLOAT { f64::from_bits(bits) } else { bits as i64 as f64 };
                self.capture.timeline.plots.entry(name).or_default().push(value);
            }
            PLOT_STYLE => {
                let (is_memory, is_stepped) = (item.number(8, 1) == 1, item.number(9, 1) == 1);
                let name = self.string(item.number(0, 8));
                self.capture.plot_styles.insert(name, PlotStyle { is_memory, is_stepped });
            }
            FRAME_MARK | FRAME_END => {
                *self.capture.frames.entry(self.string(item.address())).or_default() += 1;
            }
            SECTION_ENTER => {
                let has_ended = self.left_sections.contains(&item.number(8, 4));
                let range = Zone { thread, name: text, has_ended, ..Zone::default() };
                self.capture.timeline.ranges.push(range);
                *self.capture.range_categories.entry(item.number(12, 2)).or_default() += 1;
            }
            SECTION_LEAVE => self.capture.range_ends += 1,
            ALLOCATION => self.capture.allocated_sizes.push(item.number(20, 6)),
            CALL_STACK => self.capture.call_stacks += 1,
            FIRST_SAMPLE..=LAST_SAMPLE => self.capture.samples += 1,
            _ => {}
        }
    }
}
