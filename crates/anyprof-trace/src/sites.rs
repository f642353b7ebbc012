//! What is encoded once for each site.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use anyprof_core::{Kind, Site};
use anyprof_host::PerName;

use crate::packets::{PACKET_BYTES, packet};
use crate::schema::{event, interned, packet};
use crate::stamp::Stamp;
use crate::tracks::{Row, TrackId};
use crate::wire::{self, Fields, Template};

/// What the trace keeps for each site.
#[derive(Debug)]
pub struct TraceSite {
    pub(crate) site: &'static Site,
    /// The site's id, one load nearer.
    pub(crate) index: usize,
    /// The fields that each plain event of this site has.
    pub(crate) event: Template,
    /// The two packets of a plain zone.
    pub(crate) zone_begin: Stamp,
    pub(crate) zone_end: Stamp,
    /// The packet that a chunk needs before its first such event.
    pub(crate) introduction: Box<[u8]>,
    pub(crate) series: Option<&'static Series>,
}

/// What the sites of one plot, or of one series of frames, have in common.
#[derive(Debug)]
#[repr(align(128))]
pub(crate) struct Series {
    /// Dense, from 0.
    pub index: u32,
    pub track: TrackId,
    pub frames: AtomicU64,
}

impl Series {
    fn of(site: &Site) -> Option<&'static Self> {
        static PLOTS: PerName<Series> = PerName::new();
        static FRAMES: PerName<Series> = PerName::new();
        static FRAME_RANGES: PerName<Series> = PerName::new();
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let table = match site.kind {
            Kind::Plot => &PLOTS,
            Kind::Frame => &FRAMES,
            Kind::FrameRange => &FRAME_RANGES,
            _ => return None,
        };
        Some(table.get_or_init(site, |_| {
            let index = COUNT.fetch_add(1, Relaxed);
            let track = TrackId::of_process().further(index);
            Self { index, track, frames: AtomicU64::new(0) }
        }))
    }
}

impl TraceSite {
    pub(crate) fn new(site: &'static Site) -> Self {
        let series = Series::of(site);
        let id = u64::from(site.id) + 1;
        let category = site.category.map(|category| category.name);
        let room = PACKET_BYTES + site.name.len() + category.map_or(0, str::len);
        let mut introduction = Vec::new();
        let event = if let (Kind::Plot, Some(Series { track, .. })) = (site.kind, series) {
            let row = Row::Counter { unit: site.unit.symbol().unwrap_or_default() };
            wire::append(&mut introduction, room, |fields| {
                track.describe(fields, TrackId::of_process(), site.name, row);
            });
            Template::new(|event| {
                event.number(event::TYPE, event::COUNTER);
                event.number(event::TRACK, track.0);
            })
        } else {
            wire::append(&mut introduction, room, |fields| intern(fields, id, site.name, category));
            Template::new(|event| {
                let is_log = site.kind == Kind::Log;
                event.number(event::TYPE, if is_log { event::INSTANT } else { event::BEGIN });
                event.number(event::NAME_ID, id);
                if category.is_some() && !is_log {
                    event.number(event::CATEGORY_ID, id);
                }
            })
        };
        Self {
            site,
            index: site.id as usize,
            event,
            zone_begin: Stamp::new(|fields| fields.template(&event)),
            zone_end: Stamp::new(|fields| fields.number(event::TYPE, event::END)),
            introduction: introduction.into(),
            series,
        }
    }

    /// Writes the start of a slice whose name consists of `parts`, and is not the site's.
    #[inline(always)]
    pub(crate) fn begin_named(&self, event: &mut Fields<'_>, parts: &[&str]) {
        event.number(event::TYPE, event::BEGIN);
        event.joined(event::NAME, parts);
        if self.site.category.is_some() {
            event.number(event::CATEGORY_ID, self.index as u64 + 1);
        }
    }
}

/// Gives `name` and `category` the number `id`, by which later events refer to them.
fn intern(fields: &mut Fields<'_>, id: u64, name: &str, category: Option<&str>) {
    let entry = |data: &mut Fields<'_>, table, text| {
        data.message(table, |entry| {
            entry.number(interned::ENTRY_ID, id);
            entry.text(interned::ENTRY_TEXT, text);
        });
    };
    packet(fields, |packet| {
        packet.message(packet::INTERNED, |data| {
            entry(data, interned::EVENT_NAME, name);
            if let Some(category) = category {
                entry(data, interned::CATEGORY, category);
            }
        });
    });
}
