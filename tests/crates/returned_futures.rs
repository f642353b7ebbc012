//! Functions whose futures `#[profile]` must wrap, or leave alone, without breaking their types.

use std::error::Error;
use std::future::{Ready, ready};
use std::pin::Pin;

use anyprof::profile;

pub type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + Sync + 'a>>;

pub type AnyFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

macro_rules! or_return {
    ($option:expr, $instead:expr) => {
        match $option {
            Some(value) => value,
            None => return $instead,
        }
    };
}

pub struct Store(Vec<u8>);

#[profile]
impl Store {
    pub fn borrowing(&mut self) -> impl Future<Output = &mut u8> + Send + Unpin {
        ready(&mut self.0[0])
    }

    pub fn borrowing_in_a_box(&self, cached: Option<Boxed<'static, u8>>) -> Boxed<'_, u8> {
        match cached {
            Some(cached) => cached,
            None => Box::pin(async { self.0[0] }),
        }
    }

    pub fn returning_inside_a_macro(&self) -> impl Future<Output = u8> + use<> {
        ready(*or_return!(self.0.first(), ready(0)))
    }

    pub fn returning_inside_the_future(&self) -> Pin<Box<dyn Future<Output = u8>>> {
        Box::pin(ready(match self.0.first() {
            Some(first) => *first,
            None => return Box::pin(async { 0 }),
        }))
    }

    pub fn with_other_returns(&self) -> Boxed<'_, Result<u8, Box<dyn Error>>> {
        fn helper() -> &'static str {
            return "1";
        }
        let text = || return helper();
        Box::pin(async move { return Ok(text().parse()?) })
    }

    pub fn ending_in_a_return(&self) -> impl Future<Output = u8> {
        loop {
            if let Some(first) = self.0.first() {
                return ready(*first);
            }
        }
    }

    pub fn unwritten(&self) -> Pin<Box<dyn Future<Output = u8>>> {
        todo!()
    }

    pub fn half_written(&self) -> Boxed<'_, u8> {
        if self.0.is_empty() { Box::pin(async { 0 }) } else { unimplemented!() }
    }

    pub fn inferred(&self) -> impl Future<Output = u8> {
        std::future::pending()
    }

    pub fn with_any_output<'a, T>(&self, given: Boxed<'a, T>) -> AnyFuture<'a, T> {
        given
    }

    #[profile(range: true, "{first}")]
    pub fn with_a_pattern(Self(_): Self, (first, _): (u8, String)) -> AnyFuture<'static, u8> {
        let future = async move { first };
        Box::pin(future)
    }

    pub fn not_a_future(&mut self) -> Pin<Box<&mut u8>> {
        Box::pin(&mut self.0[0])
    }

    pub fn cloneable(&self) -> impl Future<Output = u8> + Clone {
        ready(0)
    }

    pub fn concrete(&self) -> Pin<Box<Ready<u8>>> {
        Box::pin(ready(0))
    }

    pub fn optional(&self) -> Option<Boxed<'_, u8>> {
        let first = self.0.first()?;
        Some(Box::pin(async move { *first }))
    }
}
