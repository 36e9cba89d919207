//! Changes to a settings file, each of which gives the new file, or `None` if the file has no place for it.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::finding::Edit;
use crate::source::{File, ReadError, Sources};
use crate::syntax::{Node, json};

/// Reads a file and applies `change`. A file that is missing or empty starts as `{}`, and is laid out afterwards.
pub fn changed(
    sources: &Sources,
    path: &Path,
    change: impl FnOnce(Arc<File>) -> Option<Arc<File>>,
) -> Option<Arc<File>> {
    match sources.read(path) {
        Ok(file) if !file.is_utf8 => None,
        Ok(file) if !file.text.trim().is_empty() => change(file),
        Ok(_) | Err(ReadError::Missing) => {
            let file = change(File::new(path, "{}"))?;
            Some(file.with_text(format!("{:#}\n", serde_json::from_str::<Value>(&file.text).ok()?)))
        }
        Err(_) => None,
    }
}

fn with_edit(file: &File, edit: impl FnOnce(&Node) -> Option<Edit>) -> Option<Arc<File>> {
    let edit = edit(&json::parse(&file.text).ok()?)?;
    Some(file.with_text(Edit::apply(&file.text, [&edit])))
}

pub fn setting(file: Arc<File>, key: &str, value: Value) -> Option<Arc<File>> {
    with_edit(&file, |root| Edit::json_setting(&file, root, key, value))
}

fn item<'a>(root: &'a Node, key: &str, text: &str) -> Option<(&'a Node, &'a Node)> {
    let list = &root.find(key)?.node;
    Some((list, list.items().iter().find(|item| item.text() == Some(text))?))
}

fn has_item(file: &File, key: &str, text: &str) -> bool {
    json::parse(&file.text).is_ok_and(|root| item(&root, key, text).is_some())
}

pub fn adding(file: Arc<File>, key: &str, text: &str) -> Option<Arc<File>> {
    if has_item(&file, key, text) {
        return Some(file);
    }
    with_edit(&file, |root| Edit::json_appending(&file, root, key, text.into()))
}

/// The new items take the place of the first copy of the old one, and its other copies go.
pub fn replacing_item(mut file: Arc<File>, key: &str, old: &str, with: &[String]) -> Option<Arc<File>> {
    let new: Vec<_> = with
        .iter()
        .filter(|text| !has_item(&file, key, text))
        .map(|text| Value::from(text.as_str()).to_string())
        .collect();
    if !new.is_empty() {
        file = with_edit(&file, |root| {
            let (list, old) = item(root, key, old)?;
            let lead = file.slice(list.range.start + 1..list.items().first()?.range.start);
            Some(Edit::new(old.range.clone(), new.join(&format!(",{}", if lead.is_empty() { " " } else { lead }))))
        })?;
    }
    while has_item(&file, key, old) {
        file = with_edit(&file, |root| {
            item(root, key, old).and_then(|(list, old)| Edit::json_removal(list, old.range.start))
        })?;
    }
    Some(file)
}
