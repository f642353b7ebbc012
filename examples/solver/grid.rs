//! The parallel kernels. Each splits the grid into bands of rows.

use anyprof::{current_zone, profile_scope, profile_value};
use rayon::prelude::*;

const BAND_ROWS: usize = 50;

/// The inner points of the unit square. The solution is zero on its edge.
#[derive(Clone, Copy)]
pub struct Grid {
    pub side: usize,
}

impl Grid {
    fn band(self) -> usize {
        BAND_ROWS * self.side
    }

    pub fn uniform_source(self) -> Vec<f64> {
        vec![1.0 / ((self.side + 1) as f64).powi(2); self.side * self.side]
    }

    /// The five-point stencil.
    pub fn laplacian(self, field: &[f64], image: &mut [f64]) {
        profile_scope!();
        let side = self.side;
        let edge = vec![0.0; side];
        let row = |y: usize| field.chunks_exact(side).nth(y).unwrap_or(&edge);
        // The bands run on the pool's threads, and this puts them under the kernel all the same.
        let kernel = current_zone();
        image.par_chunks_mut(self.band()).enumerate().for_each(|(band, image)| {
            profile_scope!(parent: kernel, "stencil band");
            for (y, image) in (band * BAND_ROWS..).zip(image.chunks_mut(side)) {
                let (above, here, below) = (row(y.wrapping_sub(1)), row(y), row(y + 1));
                let at = |x: usize| here.get(x).unwrap_or(&0.0);
                for (x, image) in image.iter_mut().enumerate() {
                    *image =
                        4.0 * here[x] - at(x.wrapping_sub(1)) - at(x + 1) - above[x] - below[x];
                }
            }
        });
    }

    pub fn dot(self, a: &[f64], b: &[f64]) -> f64 {
        profile_scope!();
        profile_value!("flop", 2 * a.len());
        let bands = a.par_chunks(self.band()).zip(b.par_chunks(self.band()));
        let sums = bands.map(|(a, b)| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>());
        // Added in order, so that the result does not depend on the threads.
        sums.collect::<Vec<_>>().iter().sum()
    }

    /// `a = keep * a + add * b`
    pub fn combine(self, a: &mut [f64], keep: f64, add: f64, b: &[f64]) {
        profile_scope!();
        a.par_chunks_mut(self.band()).zip(b.par_chunks(self.band())).for_each(|(a, b)| {
            a.iter_mut().zip(b).for_each(|(a, b)| *a = keep * *a + add * b);
        });
    }
}
