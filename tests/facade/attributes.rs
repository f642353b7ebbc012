//! `#[profile]`.
#![deny(warnings)]

use std::cell::Cell;
use std::error::Error;
use std::fmt::Display;
use std::pin::Pin;

use anyprof::{Color, profile, profile_log};

use crate::futures::{finish, pause};
use crate::spy::{self, check, saw};

#[profile]
fn halve(number: u32) -> Option<u32> {
    #![allow(clippy::needless_return)]
    let even = number.is_multiple_of(2).then_some(number)?;
    return Some(even / 2);
}

#[profile(color: Color::RED, category = "io", when: !path.is_empty(), "load {path}")]
fn load(path: &str) {}

#[profile(name = "renamed")]
extern "C" fn callback() {}

#[profile("{} items", items.len())]
fn consume<T>(items: Vec<T>) -> impl Iterator<Item = T> {
    items.into_iter()
}

#[test]
fn a_function_takes_the_options_and_names_of_a_zone() {
    check(|| {
        assert_eq!((halve(4), halve(3)), (Some(2), None));
        saw("begin halve; end halve; begin halve; end halve");
        load("a");
        load("");
        callback();
        assert_eq!(consume(vec![1, 2]).sum::<u8>(), 3);
        assert_eq!(spy::zones(), ["load a #ff0000 [io]", "renamed", "2 items"]);
    });
}

struct Grid<const N: usize>(u32);

macro_rules! getter {
    ($visibility:vis $name:ident $body:block) => {
        #[profile]
        impl Grid<1> {
            $visibility fn $name() -> u32 $body
        }
    };
}

getter!(pub generated { 1 });

#[profile(category: "grid")]
impl<const N: usize> Grid<N>
where
    [u8; N]: Sized,
{
    const START: fn() -> u32 = || 1;

    const fn new() -> Self {
        Self(0)
    }

    /// Documented.
    #[inline]
    pub(crate) fn step(&mut self) -> &mut Self {
        self.0 += Self::START();
        self
    }

    #[profile(skip)]
    fn skipped(&mut self) -> &mut Self {
        self
    }

    #[profile("size {}", self.0)]
    fn own(&self) {}

    async fn fetch(&mut self) -> &u32 {
        pause().await;
        &self.0
    }
}

#[profile]
trait Shape {
    type Unit;
    fn sides(&self) -> [u8; 2];
    fn area(&self) -> u8 {
        self.sides().iter().product()
    }
}

#[profile]
impl Shape for Grid<2> {
    type Unit = ();
    fn sides(&self) -> [u8; 2] {
        [2, 3]
    }
}

#[test]
fn a_block_profiles_each_method_but_the_const_and_skipped_ones() {
    check(|| {
        let mut grid = const { Grid::<2>::new() };
        grid.step().skipped().own();
        assert_eq!((grid.area(), Grid::generated()), (6, 1));
        let names =
            ["Grid::step [grid]", "size 1", "Shape::area", "Grid::sides", "Grid::generated"];
        assert_eq!(spy::zones(), names);
        assert_eq!(finish(grid.fetch()), &1);
        assert_eq!(spy::zones(), ["Grid::fetch [grid]"; 2]);
    });
}

#[profile(range: true, "parse {text}")]
async fn parse(
    text: String,
    not_sync: Cell<u8>,
) -> Result<Box<dyn Display + Send>, Box<dyn Error>> {
    pause().await;
    if text.is_empty() {
        return Ok(Box::new("empty"));
    }
    Ok(Box::new(text.parse::<u8>()? + not_sync.get()))
}

#[profile]
async fn opaque((first, mut second): (u8, u8), _: bool) -> Option<impl Display> {
    second += first;
    Some(second)
}

#[test]
fn an_async_function_has_a_zone_for_each_poll_and_stays_send() {
    check(|| {
        let future = parse("7".into(), Cell::new(1));
        let moved = std::thread::spawn(|| finish(future).unwrap().to_string());
        assert_eq!(moved.join().unwrap(), "8");
        saw("start parse 7; begin parse 7; end parse {text}; begin parse 7; end parse {text}; \
             stop parse {text}");
        assert_eq!(finish(opaque((1, 2), true)).unwrap().to_string(), "3");
        saw("begin opaque; end opaque");
    });
}

type Boxed<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// The shape that `#[async_trait]` gives a method.
#[profile("boxed {text}")]
fn boxed(text: String) -> Boxed<Result<u8, Box<dyn Error>>> {
    Box::pin(async move {
        pause().await;
        Ok(text.parse()?)
    })
}

#[profile]
fn unboxed(number: u8) -> impl Future<Output = u8> + Send {
    async move { (pause().await, number).1 }
}

#[test]
fn a_function_that_is_one_async_block_counts_as_async() {
    check(|| {
        assert_eq!((finish(boxed("1".into())).unwrap(), finish(unboxed(2))), (1, 2));
        assert_eq!(spy::zones(), ["boxed 1", "boxed 1", "unboxed", "unboxed"]);
    });
}

struct Noisy(&'static str, u8);

impl Drop for Noisy {
    fn drop(&mut self) {
        profile_log!("{} {}", self.0, self.1);
    }
}

#[test]
fn an_async_function_changes_and_drops_its_arguments_as_it_would_unprofiled() {
    macro_rules! drops {
        ($(#[$attribute:meta])?) => {{
            impl Local {
                $(#[$attribute])?
                async fn run(self, mut a: Noisy, (b, c): (Noisy, Noisy), _guard: Noisy) -> u8 {
                    std::hint::black_box((&b, &self, &c));
                    a.1 += 1;
                    a.1
                }
            }
            struct Local(#[expect(dead_code)] Noisy);
            let [own, a, b, c, guard] = ["self", "a", "b", "c", "guard"].map(|name| Noisy(name, 0));
            finish(Local(own).run(a, (b, c), guard));
            spy::take().into_iter().filter(|line| line.starts_with("log")).collect::<Vec<_>>()
        }};
    }
    check(|| assert_eq!(drops!(#[profile]), drops!()));
}
