use crate::host::frontmatter::{Misplaced, Reading};
use crate::host::{Unread, UnreadReason};
use crate::rules::prelude::*;
use crate::source::ReadError;

declare_rule! {
    id: "file-skipped",
    group: Loading,
    severity: Error,
    checks: [Document(check), Context(check_folders)],
}

fn check(document: &Document, _: &Context) -> Option<Finding> {
    let Reading::Absent(misplaced) = &document.frontmatter.reading else { return None };
    let text = &document.file.text;
    let is_blank = text.trim().is_empty() && document.kind == DocumentKind::Agent && !document.is_from_plugin();
    let (cause, help) = match misplaced {
        Some(Misplaced::CarriageReturns) => {
            ("its lines end in a bare carriage return", "save it with LF or CRLF line ends")
        }
        _ if text.trim_start_matches('\u{fffd}').trim_start_matches('\0').starts_with("-\0-\0") => {
            ("it is UTF-16", "save it as UTF-8")
        }
        None if text.contains('\0') => ("it is not UTF-8 text", "save it as UTF-8, or move it out of this folder"),
        _ if is_blank => ("it is empty", "write the agent, or remove the file"),
        _ => return None,
    };
    let message = format!("{}: {cause}", without_fields(document));
    Some(
        Finding::new(&RULE, &Span::whole(&document.file.path), message)
            .help(help)
            .softened_if(is_blank || loses_little(document)),
    )
}

fn check_folders(context: &Context) -> Vec<Finding> {
    context.folders.iter().flat_map(|folder| &folder.unread).map(unread).collect()
}

fn unread(Unread { path, reason }: &Unread) -> Finding {
    let name = code(&paths::name(path));
    let finding = |message: String, help: &'static str| Finding::new(&RULE, &Span::whole(path), message).help(help);
    match reason {
        UnreadReason::Extension => {
            finding(format!("{name} does not load: only `.md` files do"), "rename it to end in `.md`, in lower case")
        }
        UnreadReason::Error(error @ (ReadError::FolderLoop | ReadError::TooManyEntries)) => {
            finding(format!("{name} is not searched: {error}"), "link to a folder that holds only agents")
                .softened_if(true)
        }
        UnreadReason::Error(error) => {
            let help = match error {
                ReadError::TooLarge { .. } => "move reference material into files that the prompt points to",
                ReadError::DeadLink => "restore its target, or remove the link",
                _ => "make it a readable file, or remove it",
            };
            finding(format!("{name} does not load: {error}"), help)
        }
    }
}
