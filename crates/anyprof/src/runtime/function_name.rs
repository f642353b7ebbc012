//! Turns a `type_name` path into `function` or `Type::method`.

/// `neighbour` is the path of the item that a macro declares inside a function of `module`.
pub(crate) fn enclosing_function(neighbour: &str, module: &str) -> String {
    let path = neighbour.strip_suffix("::__anyprof").unwrap_or(neighbour);
    let mut segments = split_outside_brackets(path, "::");
    segments.retain(|segment| *segment != "_" && !segment.starts_with('{'));
    let function = segments.pop().unwrap_or(path);
    match segments.last() {
        Some(owner) if segments.join("::") != module => {
            format!("{}::{function}", short_type(owner))
        }
        _ => function.to_owned(),
    }
}

/// `Grid` from `Grid<_>`, `<mesh::Grid<T> as Trait>` or `<impl Trait for mesh::Grid>`.
fn short_type(owner: &str) -> &str {
    let inner = owner.strip_prefix('<').and_then(|owner| owner.strip_suffix('>')).unwrap_or(owner);
    let inner = inner.strip_prefix("impl ").unwrap_or(inner);
    let last = |text, separator| split_outside_brackets(text, separator).pop().unwrap_or(text);
    let name = last(last(split_outside_brackets(inner, " as ")[0], " for "), "::");
    if name.ends_with('>') { name.split('<').next().unwrap_or(name) } else { name }
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let (mut depth, mut start) = (0, 0);
    for (at, character) in text.char_indices() {
        match character {
            '<' | '(' | '[' => depth += 1,
            '>' if text[..at].ends_with('-') => {}
            '>' | ')' | ']' => depth -= 1,
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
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
    ] {
        assert_eq!(enclosing_function(&format!("{path}::__anyprof"), "app::cg"), expected);
    }
}
