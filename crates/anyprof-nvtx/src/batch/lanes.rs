//! A thread's unsent events. A *lane* holds those that one call to the tool can take: the events of
//! one shape in one domain, or the samples of one counter.

use std::mem;

use anyprof_core::Color;
use anyprof_host::{as_internal, grown_to};

use crate::extension::events::{Row, Shape};
use crate::live::{Registered, argb};
use crate::sites::{Counter, Domain, NvtxSite};

/// A full lane still fits the first-level cache when the tool copies it.
const FULL_WORDS: usize = 3072;
const FIRST_WORDS: usize = 96;

#[derive(Default)]
pub(super) struct Lanes {
    /// By lane. One that is not in use has no capacity, so that a single test on the hot path finds
    /// both an unused lane and a full one.
    words: Vec<Vec<u64>>,
    in_use: Vec<(usize, Destination)>,
    spare: Vec<Vec<u64>>,
    /// Whether events must reach the tool in order, which allows one lane at a time.
    pub keeps_order: bool,
    /// Counts up with each event that is submitted.
    pub submitted: usize,
}

#[derive(Clone, Copy)]
enum Destination {
    Events(&'static Domain, Shape),
    Samples(&'static Counter),
}

/// The last word of an event that has a colour or a category.
#[inline(always)]
fn style(site: &NvtxSite, color: Option<Color>) -> u64 {
    // Batching is for x86-64 only, where the low half comes first.
    u64::from(color.map_or(0, argb)) | u64::from(site.category) << 32
}

#[inline(always)]
fn shape(row: Row, site: &NvtxSite, color: Option<Color>) -> Shape {
    Shape { row, has_color: color.is_some(), has_category: site.category != 0 }
}

#[inline(always)]
fn name(site: &NvtxSite) -> u64 {
    site.registered_name.map_or(0, Registered::bits)
}

impl Lanes {
    /// A zone with no colour, at a site with no category.
    #[inline(always)]
    pub fn add_plain_zone(&mut self, site: &NvtxSite, begin: u64, end: u64) {
        self.add_event(site, Shape::plain(Row::Zone), [begin, end, name(site)]);
    }

    /// The same, unless that takes a call. Tells whether the zone was added.
    #[inline(always)]
    pub fn try_add_plain_zone(&mut self, site: &NvtxSite, begin: u64, end: u64) -> bool {
        self.try_add(site.first_lane + Shape::plain(Row::Zone).index(), [begin, end, name(site)])
    }

    #[inline(always)]
    pub fn add_range(&mut self, row: Row, site: &NvtxSite, color: Option<Color>, times: [u64; 2]) {
        let (shape, [begin, end]) = (shape(row, site, color), times);
        if shape.has_style() {
            self.add_event(site, shape, [begin, end, name(site), style(site, color)]);
        } else {
            self.add_event(site, shape, [begin, end, name(site)]);
        }
    }

    #[inline(always)]
    pub fn add_mark(&mut self, site: &NvtxSite, color: Option<Color>, time: u64) {
        let shape = shape(Row::Mark, site, color);
        if shape.has_style() {
            self.add_event(site, shape, [time, name(site), style(site, color)]);
        } else {
            self.add_event(site, shape, [time, name(site)]);
        }
    }

    #[inline(always)]
    pub fn add_sample(&mut self, counter: &'static Counter, time: u64, bits: u64) {
        self.add(counter.lane, [time, bits], || Destination::Samples(counter));
    }

    #[inline(always)]
    fn add_event<const N: usize>(&mut self, site: &NvtxSite, shape: Shape, event: [u64; N]) {
        self.add(site.first_lane + shape.index(), event, || {
            Destination::Events(site.domain, shape)
        });
    }

    #[inline(always)]
    fn add<const N: usize>(
        &mut self,
        lane: usize,
        event: [u64; N],
        destination: impl FnOnce() -> Destination,
    ) {
        if !self.try_add(lane, event) {
            self.make_room_and_add(lane, destination(), &{ event });
        }
    }

    #[inline(always)]
    fn try_add<const N: usize>(&mut self, lane: usize, event: [u64; N]) -> bool {
        match self.words.get_mut(lane) {
            Some(words) if words.capacity() - words.len() >= N => words.extend_from_slice(&event),
            _ => return false,
        }
        true
    }

    #[cold]
    #[inline(never)]
    fn make_room_and_add(&mut self, lane: usize, destination: Destination, event: &[u64]) {
        as_internal(|| {
            let held = grown_to(&mut self.words, lane).len();
            if held + event.len() > FULL_WORDS || (held == 0 && self.keeps_order) {
                self.submit();
            }
            let words = &mut self.words[lane];
            if words.is_empty() {
                *words = self.spare.pop().unwrap_or_else(|| Vec::with_capacity(FIRST_WORDS));
                self.in_use.push((lane, destination));
            }
            words.extend_from_slice(event);
        });
    }

    #[inline]
    pub fn submit(&mut self) {
        if !self.in_use.is_empty() {
            as_internal(|| self.submit_zones_as(Row::Zone));
        }
    }

    /// Submits every lane, and has the tool show the zones among them as `row`.
    pub fn submit_zones_as(&mut self, row: Row) {
        for (lane, destination) in self.in_use.drain(..) {
            let mut words = mem::take(&mut self.words[lane]);
            match destination {
                Destination::Events(domain, shape) => {
                    let row = if shape.row == Row::Zone { row } else { shape.row };
                    domain.schema(Shape { row, ..shape }).inspect(|schema| schema.submit(&words));
                    self.submitted += words.len() / shape.words();
                }
                Destination::Samples(counter) => {
                    let pairs = words.as_chunks().0.iter().map(|&[time, bits]| (time, bits));
                    let (times, values): (Vec<_>, Vec<_>) = pairs.unzip();
                    counter.id.submit(&times, &values);
                    self.submitted += times.len();
                }
            }
            words.clear();
            self.spare.push(words);
        }
    }
}
