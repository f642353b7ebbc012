//! `#[profile]`.
#![deny(warnings)]

use std::cell::Cell;
use std::error::Error;
use std::fmt::Display;
use std::pin::Pin;

use anyprof::{Color, ZoneHandle, current_zone, profile, profile_scope, profile_zone};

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

#[profile("{name}")]
fn after_work(name: &str) -> Boxed<()> {
    profile_zone!("work").end();
    Box::pin(async { profile_zone!("inside").end() })
}

#[profile]
fn one_of_several(choice: u8, given: impl FnOnce() -> Boxed<u8>) -> Boxed<u8> {
    match choice {
        0 => return Box::pin(async { (pause().await, 0).1 }),
        1 => return given(),
        _ => {}
    }
    if choice == 2 { Box::pin(std::future::ready(2)) } else { Box::pin(async { 3 }) }
}

#[profile]
fn passed_on(number: u8) -> impl Future<Output = u8> + Send {
    async fn inner(number: u8) -> u8 {
        (pause().await, number).1
    }
    if number == 0 {
        return inner(1);
    }
    inner(number)
}

#[test]
fn a_function_that_returns_a_future_has_a_zone_for_the_call_and_for_each_poll() {
    check(|| {
        finish(after_work("late"));
        assert_eq!(spy::zones(), ["late", "work", "late", "inside"]);
        for (choice, polls) in [(0, 2), (1, 2), (2, 1), (3, 1)] {
            let given = || Box::pin(async { (pause().await, 1_u8).1 }) as Boxed<u8>;
            assert_eq!(finish(one_of_several(choice, given)), choice);
            assert_eq!(spy::zones(), vec!["one_of_several"; 1 + polls]);
        }
        assert_eq!((finish(passed_on(0)), finish(passed_on(2))), (1, 2));
        assert_eq!(spy::zones(), ["passed_on"; 6]);
    });
}

#[profile]
fn behind_an_alias(number: u8) -> Boxed<u8> {
    let future = async move { (pause().await, number).1 };
    Box::pin(future)
}

type KeptFuture = Pin<Box<std::future::Ready<u8>>>;

#[profile]
fn of_its_own_type() -> KeptFuture {
    Box::pin(std::future::ready(1))
}

#[profile]
#[track_caller]
fn line_of_caller() -> impl Future<Output = u32> {
    std::future::ready(std::panic::Location::caller().line())
}

#[test]
fn an_alias_is_seen_through_and_a_future_that_cannot_be_wrapped_is_unchanged() {
    check(|| {
        assert_eq!(finish(behind_an_alias(1)), 1);
        assert_eq!(spy::zones(), ["behind_an_alias"; 3]);
        assert_eq!((finish(of_its_own_type()), finish(line_of_caller())), (1, line!()));
        assert_eq!(spy::zones(), ["of_its_own_type", "line_of_caller"]);
    });
}

struct Path<T>(T);

#[profile(when: is_wanted, "user {id}")]
async fn handle(Path(id): Path<String>, (_, is_wanted): (String, bool)) -> String {
    id
}

#[test]
fn the_name_and_the_options_can_read_what_a_pattern_binds() {
    check(|| {
        for is_wanted in [true, false] {
            assert_eq!(finish(handle(Path("7".into()), (String::new(), is_wanted))), "7");
        }
        assert_eq!(spy::zones(), ["user 7"]);
    });
}

trait Stage {}
impl Stage for () {}

#[profile]
impl dyn Stage + Send {
    fn go(&self) {}
}

trait Blanket {
    fn work(&self);
}

#[profile]
impl<T: Stage> Blanket for T {
    fn work(&self) {}
}

#[test]
fn a_trait_object_and_a_blanket_implementation_are_named_after_their_trait() {
    check(|| {
        (&() as &(dyn Stage + Send)).go();
        ().work();
        assert_eq!(spy::zones(), ["dyn Stage::go", "Blanket::work"]);
    });
}

#[profile(parent: parent)]
fn child(parent: ZoneHandle) {}

#[profile(parent = parent)]
async fn async_child(parent: ZoneHandle) {}

#[test]
fn a_function_may_name_its_parent() {
    check(|| {
        profile_scope!("outer");
        let parent = current_zone();
        let elsewhere = move || (child(parent), finish(async_child(parent)));
        std::thread::spawn(elsewhere).join().unwrap();
        let lines = spy::take_all().into_iter().map(|seen| seen.line);
        let children: Vec<_> = lines.filter(|line| line.ends_with(" under outer")).collect();
        assert_eq!(children, ["begin child under outer", "# future async_child under outer"]);
    });
}
