//! Sorts the threads' scopes into frames, and gives those to puffin.
//!
//! A scope belongs to the frame in which it ends. So a zone around the whole program does not hold
//! back the ones inside it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyprof::backend::host::clock::Scale;
use puffin::{GlobalProfiler, NanoSecond, Stream, StreamInfo, ThreadInfo};

use crate::thread_log::{Batch, ClosedScope};

/// A frame is cut once it has this many scopes, so that a program with no frames stays small.
const MOST_SCOPES: usize = 1_000_000;

/// The scopes and the frame boundaries that puffin has yet to get.
pub struct Frames {
    scopes: BTreeMap<Arc<ThreadInfo>, Vec<ClosedScope>>,
    ends: BTreeSet<u64>,
}

impl Frames {
    pub const NONE: Self = Self { scopes: BTreeMap::new(), ends: BTreeSet::new() };

    pub fn add(&mut self, batch: Batch) {
        self.ends.extend(batch.frame_ends);
        if let Some(thread) = batch.thread {
            self.scopes.entry(thread).or_default().extend(batch.scopes);
        }
    }

    /// Publishes the frames that had ended by `ticks`.
    pub fn publish_until(&mut self, ticks: u64) {
        while let Some(end) = self.ends.first().copied().filter(|end| *end <= ticks) {
            self.ends.pop_first();
            self.publish_frame(end);
        }
        if self.scopes.values().map(Vec::len).sum::<usize>() > MOST_SCOPES {
            self.publish_frame(ticks);
        }
    }

    /// Also ends the frame that is under way.
    pub fn publish_everything(&mut self) {
        self.ends.insert(u64::MAX);
        self.publish_until(u64::MAX);
    }

    fn publish_frame(&mut self, end: u64) {
        let scale = Scale::measure();
        let mut puffin = GlobalProfiler::lock();
        self.scopes.retain(|thread, scopes| {
            let in_frame: Vec<_> = scopes.extract_if(.., |scope| scope.end <= end).collect();
            if !in_frame.is_empty() {
                let stream = encode(in_frame, scale);
                puffin.report_user_scopes(ThreadInfo::clone(thread), &stream.as_stream_into_ref());
            }
            !scopes.is_empty()
        });
        puffin.new_frame();
    }
}

/// puffin's format nests: a scope's start, then the scopes inside it, then its end.
fn encode(mut scopes: Vec<ClosedScope>, scale: Scale) -> StreamInfo {
    let ns = |ticks| scale.unix_ns(ticks) as NanoSecond;
    scopes.sort_unstable_by_key(|scope| scope.serial);
    let mut stream = Stream::default();
    let mut open: Vec<(&ClosedScope, usize)> = Vec::new();
    for scope in &scopes {
        while let Some((outer, at)) = open.pop_if(|(top, _)| top.last_inner_serial < scope.serial) {
            stream.end_scope(at, ns(outer.end));
        }
        open.push((scope, stream.begin_scope(|| ns(scope.start), scope.id, &scope.text).0));
    }
    for (outer, at) in open.into_iter().rev() {
        stream.end_scope(at, ns(outer.end));
    }
    StreamInfo::parse(stream).expect("every scope has been ended")
}
