//! No source files import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

type Segments = Vec<String>;

/// The text of each module of one crate, by its path, without comments and inline tests.
type Modules = BTreeMap<Segments, String>;

fn read_modules(folder: &Path, parent: &[String], modules: &mut Modules) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let own = if ["lib", "mod"].contains(&name) { parent.to_vec() } else { [parent, &[name.to_owned()]].concat() };
        if path.is_dir() {
            read_modules(&path, &own, modules);
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code =
                text.lines().take_while(|&line| line != "mod tests {").filter(|line| !line.trim().starts_with("//"));
            modules.insert(own, code.collect::<Vec<_>>().join("\n"));
        }
    }
}

/// `a::{b, c::d}` as `a::b` and `a::c::d`.
fn expanded(tree: &str) -> Vec<String> {
    let Some(open) = tree.rfind('{') else { return tree.split(',').map(str::to_owned).collect() };
    let close = open + tree[open..].find('}').unwrap();
    let start = tree[..open].rfind(['{', ',']).map_or(0, |at| at + 1);
    let items = tree[open + 1..close].split(',').filter(|item| !item.trim().is_empty());
    let items: Vec<String> = items.map(|item| format!("{}{}", tree[start..open].trim(), item.trim())).collect();
    expanded(&format!("{}{}{}", &tree[..start], items.join(","), &tree[close + 1..]))
}

/// The paths of the statements that begin with `keyword`.
fn statements(text: &str, keyword: &str) -> Vec<String> {
    let starts = text.match_indices(keyword).filter(|&(at, _)| text[..at].ends_with('\n') || at == 0);
    starts.flat_map(|(at, _)| expanded(text[at + keyword.len()..].split(';').next().unwrap())).collect()
}

/// The module that defines what `path` names in module `from`. None if another crate does.
fn definer(modules: &Modules, from: &[String], path: &str) -> Option<Segments> {
    let mut here = from.to_vec();
    for (place, segment) in path.split(" as ").next()?.trim().split("::").enumerate() {
        let child = [&here[..], &[segment.to_owned()]].concat();
        match segment {
            "crate" => here.clear(),
            "super" => _ = here.pop(),
            "self" => {}
            _ if modules.contains_key(&child) => here = child,
            _ if place == 0 => return None,
            _ => {
                let exported = ["pub use ", "pub(crate) use "]
                    .into_iter()
                    .flat_map(|keyword| statements(&modules[&here], keyword));
                let origin = exported
                    .into_iter()
                    .find(|path| path.rsplit([':', ' ']).next() == Some(segment) && path.contains("::"));
                return origin.map_or(Some(here.clone()), |origin| definer(modules, &here, &origin));
            }
        }
    }
    Some(here)
}

/// The modules that lead back to themselves. A re-export is no import: it leads to where the item is defined.
fn in_circles(modules: &Modules) -> Vec<String> {
    let imports = |(own, text): (&Segments, &String)| {
        let inline = text.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        let inline = inline.filter(|path| path.starts_with("crate::") || path.starts_with("super::"));
        let paths =
            statements(text, "use ").into_iter().chain(inline.filter(|path| !path.ends_with(':')).map(str::to_owned));
        let others: BTreeSet<Segments> =
            paths.filter_map(|path| definer(modules, own, &path)).filter(|other| other != own).collect();
        (own.clone(), others)
    };
    let imports: BTreeMap<Segments, BTreeSet<Segments>> = modules.iter().map(imports).collect();
    let leads_back = |start: &&Segments| {
        let mut reached = BTreeSet::new();
        let mut waiting: Vec<&Segments> = imports[*start].iter().collect();
        while let Some(module) = waiting.pop() {
            if reached.insert(module) {
                waiting.extend(&imports[module]);
            }
        }
        reached.contains(start)
    };
    modules.keys().filter(leads_back).map(|module| module.join("::")).collect()
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    let module = |name: &str, text: &str| (name.split_terminator("::").map(str::to_owned).collect(), text.to_owned());
    let modules = Modules::from([
        module("", "pub use b::{B, C};"),
        module("a", "use crate::{B, d::{self, D}};"),
        module("b", "fn f() { super::a::g() }"),
        module("d", "use std::fs;"),
    ]);
    assert_eq!(in_circles(&modules), ["a", "b"]);
}

#[test]
fn no_crate_has_a_circle() {
    let mut circles = BTreeMap::new();
    for folder in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()).unwrap() {
        let folder = folder.unwrap().path();
        let mut modules = Modules::new();
        read_modules(&folder.join("src"), &[], &mut modules);
        assert!(modules.len() > 1);
        circles.extend(Some(in_circles(&modules)).filter(|found| !found.is_empty()).map(|found| (folder, found)));
    }
    assert!(circles.is_empty(), "{circles:?}");
}
