//! Turns a `type_name` path into `function` or `Type::method`.

/// `neighbour` is the path of the item that a macro declares inside a function of `module`.
pub(crate) fn enclosing_function(neighbour: &str, module: &str) -> String {
    let path = neighbour.strip_suffix("::__anyprof").unwrap_or(neighbour);
    let mut segments = split_outside_brackets(path, "::");
    segments.retain(|segment| *segment != "_" && !segment.starts_with('{'));
    let function = segments.pop().unwrap_or(path);
    match segments.last() {
        Some(owner) if segments.join("::") != module => {
            format!("{}::{function}", owner_name(owner))
        }
        _ => function.to_owned(),
    }
}

/// `Grid` from `Grid<_>`, `<&mesh::Grid<T> as Trait>` or `<impl Trait for mesh::Grid>`.
///
/// A blanket implementation has no type to name, so there it is the trait.
fn owner_name(owner: &str) -> String {
    let inner = owner.strip_prefix('<').and_then(|owner| owner.strip_suffix('>')).unwrap_or(owner);
    let inner = inner.strip_prefix("impl ").unwrap_or(inner);
    let halves = [" as ", " for "].map(|separator| split_outside_brackets(inner, separator));
    let (own_type, its_trait) = match (&halves[0][..], &halves[1][..]) {
        ([own_type, its_trait], _) | (_, [its_trait, own_type]) => (*own_type, *its_trait),
        _ => (inner, inner),
    };
    let own_type = short_type(own_type);
    let words = || own_type.split(|letter| !is_in_word(letter));
    let is_name =
        |word: &str| word.contains(char::is_alphabetic) && !matches!(word, "mut" | "const");
    let is_blanket = words().any(|word| word == "_") && !words().any(is_name);
    if is_blanket { short_type(its_trait) } else { own_type }
}

/// The type with no modules, generic arguments, outer references, or bounds after the first.
fn short_type(written: &str) -> String {
    let written = written.trim_start_matches("&mut ").trim_start_matches('&');
    let mut rest = split_outside_brackets(written, " + ")[0];
    let mut short = String::new();
    while let Some(letter) = rest.chars().next() {
        if let Some(after_module) = rest.strip_prefix("::") {
            short.truncate(short.trim_end_matches(is_in_word).len());
            rest = after_module;
        } else if letter == '<' {
            rest = rest.get(split_outside_brackets(&rest[1..], ">")[0].len() + 2..).unwrap_or("");
        } else {
            short.push(letter);
            rest = &rest[letter.len_utf8()..];
        }
    }
    short
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let (mut depth, mut start) = (0, 0);
    for (at, character) in text.char_indices() {
        match character {
            '>' if text[..at].ends_with('-') => {}
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' => depth -= 1,
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

#[test]
fn paths_shorten_to_type_and_method() {
    for (path, expected) in [
        ("app::cg::solve", "solve"),
        ("app::cg::_solve::{{closure}}::{{closure}}", "_solve"),
        ("app::cg::solve::inner", "solve::inner"),
        ("app::cg::Grid<_>::step", "Grid::step"),
        ("app::cg::Operator::apply", "Operator::apply"),
        ("<app::mesh::Grid<alloc::vec::Vec<T>> as core::ops::Add<f64>>::add", "Grid::add"),
        ("app::cg::<impl app::mesh::Grid>::step", "Grid::step"),
        ("app::cg::<impl app::Apply<fn() -> u8> for app::mesh::Grid<T>>::apply", "Grid::apply"),
        ("<[f64] as app::cg::Norm>::norm", "[f64]::norm"),
        ("<&mut app::Grid as app::Norm>::norm", "Grid::norm"),
        ("<(app::Grid<_>, [app::Cell; 2]) as app::Norm>::norm", "(Grid, [Cell; 2])::norm"),
        ("<() as app::Norm>::norm", "()::norm"),
        ("<fn(app::Grid) -> app::Grid as app::Norm>::norm", "fn(Grid) -> Grid::norm"),
        ("<dyn app::Stage + core::marker::Send>::go", "dyn Stage::go"),
        ("app::cg::<impl dyn app::Stage + core::marker::Sync>::go", "dyn Stage::go"),
        (
            "<&dyn app::Source<Item = fn() -> u8> + app::Send as app::Norm>::norm",
            "dyn Source::norm",
        ),
        ("<_ as app::Blanket>::work", "Blanket::work"),
        ("<*const _ as app::Blanket<app::Grid>>::work", "Blanket::work"),
        ("app::cg::<impl app::Blanket for (_, [_; 2])>::work", "Blanket::work"),
        ("<alloc::boxed::Box<_> as app::Blanket>::work", "Box::work"),
        ("app::größe::Maß::prüfe", "Maß::prüfe"),
    ] {
        assert_eq!(enclosing_function(&format!("{path}::__anyprof"), "app::cg"), expected);
    }
}
