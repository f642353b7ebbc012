//! A thread's unsent events, sorted into the groups that one call to the tool can take.

use anyprof_core::Value;
use anyprof_host::{grown_to, rare};

use super::Open;
use crate::EXTENSIONS;
use crate::extension::Shape;
use crate::live::argb;
use crate::names::{Counter, Domain};

#[derive(Default)]
pub(super) struct Lanes {
    /// By domain and shape.
    ranges: Vec<Vec<u64>>,
    /// By counter: the values, and their times.
    samples: Vec<(Vec<u64>, Vec<u64>)>,
    in_use: Vec<Lane>,
}

#[derive(Clone, Copy)]
enum Lane {
    Ranges(&'static Domain, Shape),
    Samples(&'static Counter),
}

#[inline(always)]
fn index(domain: &Domain, shape: Shape) -> usize {
    domain.index * Shape::COUNT + shape.index()
}

impl Lanes {
    #[inline(always)]
    pub fn add_range(&mut self, &Open { label, begin, color, .. }: &Open, end: u64, is_free: bool) {
        let shape =
            Shape { has_color: color.is_some(), has_category: label.category != 0, is_free };
        let words = grown_to(&mut self.ranges, index(label.domain, shape));
        if words.is_empty() {
            rare();
            self.in_use.push(Lane::Ranges(label.domain, shape));
        }
        words.extend_from_slice(&[begin, end, label.name.bits()]);
        if shape.has_style() {
            rare();
            // Batching is for x86-64 only, where the low half comes first.
            words.push(u64::from(color.map_or(0, argb)) | u64::from(label.category) << 32);
        }
    }

    #[inline]
    pub fn add_sample(&mut self, counter: &'static Counter, value: Value, time: u64) {
        let (values, times) = grown_to(&mut self.samples, counter.index);
        if values.is_empty() {
            rare();
            self.in_use.push(Lane::Samples(counter));
        }
        values.push(value.to_i64().map_or(value.to_f64().to_bits(), i64::cast_unsigned));
        times.push(time);
    }

    #[inline]
    pub fn submit(&mut self, all_free: bool) {
        if !self.in_use.is_empty() {
            self.submit_each(all_free);
        }
    }

    fn submit_each(&mut self, all_free: bool) {
        let Some(tool) = EXTENSIONS.get() else { return };
        for lane in self.in_use.drain(..) {
            match lane {
                Lane::Ranges(domain, shape) => {
                    let words = &mut self.ranges[index(domain, shape)];
                    let schema =
                        domain.schema(Shape { is_free: shape.is_free || all_free, ..shape });
                    tool.submit_ranges(domain.handle, schema, words);
                    words.clear();
                }
                Lane::Samples(counter) => {
                    let (values, times) = &mut self.samples[counter.index];
                    tool.submit_samples(counter.domain, counter.id, values, times);
                    values.clear();
                    times.clear();
                }
            }
        }
    }
}
