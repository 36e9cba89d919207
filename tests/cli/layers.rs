//! The architecture's first claim: each part of `src/` imports only from those that `lib.rs` lists before it.

use std::fs;

use regex::Regex;

use crate::world::repository_file;

#[test]
fn imports_flow_one_way() {
    let names = |pattern: &str, text: &str| -> Vec<String> {
        Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
    };
    let order = names(r"mod (\w+);", &fs::read_to_string(repository_file("src/lib.rs")).unwrap());
    for (at, part) in order.iter().enumerate() {
        let patterns = [format!("src/{part}.rs"), format!("src/{part}/**/*.rs")].map(|path| repository_file(&path));
        for file in patterns.iter().flat_map(|pattern| glob::glob(&pattern.to_string_lossy()).unwrap()).flatten() {
            for imported in imported_parts(&fs::read_to_string(&file).unwrap()) {
                assert!(imported == "testing" || order[..=at].contains(&imported), "{file:?} imports {imported}");
            }
        }
    }
}

/// The first name of each path from the crate's root, also in a group such as `use crate::{a, b::{c, d}}`.
fn imported_parts(code: &str) -> Vec<String> {
    let first_name = |path: &str| {
        path.trim_start().chars().take_while(|next| next.is_alphanumeric() || *next == '_').collect::<String>()
    };
    let mut parts = Vec::new();
    for path in code.split("crate::").skip(1) {
        let Some(group) = path.strip_prefix('{') else {
            parts.push(first_name(path));
            continue;
        };
        let mut depth = 0;
        for member in group.split(';').next().unwrap().split(',') {
            parts.extend((depth == 0).then(|| first_name(member)));
            depth += member.matches('{').count().cast_signed() - member.matches('}').count().cast_signed();
        }
    }
    parts.retain(|part| !part.is_empty());
    parts
}

#[test]
fn an_import_in_a_group_is_seen() {
    assert_eq!(imported_parts("use crate::{a, b::{c, d}, e};\nuse crate::f::{g, h};"), ["a", "b", "e", "f"]);
}
