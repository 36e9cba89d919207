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
            for imported in names(r"crate::(\w+)", &fs::read_to_string(&file).unwrap()) {
                assert!(imported == "testing" || order[..=at].contains(&imported), "{file:?} imports {imported}");
            }
        }
    }
}
