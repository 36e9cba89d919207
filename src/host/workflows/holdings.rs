//! What a workflow's session holds: its token, its secrets, and code that was checked out from a fork.
//!
//! A runner has no `~/.ssh`. Its credentials are the variables that come from `secrets.*`, the token that git keeps in
//! `.git/config`, and any file that an earlier step wrote a secret to.

use std::path::PathBuf;

use super::site::{Block, Site};
use crate::host::ACTION;
use crate::host::permissions::Place;
use crate::source::{Located, Span, Spanned};
use crate::syntax::Node;

#[derive(Clone)]
pub struct Holdings {
    pub secrets: Vec<Secret>,
    pub token: Token,
    /// The permissions of the workflow's own token that are `write`.
    pub writes: Vec<Spanned<String>>,
    /// The lines of `additional_permissions`, which the app's token gets too.
    pub extra_permissions: Vec<Spanned<String>>,
    /// The label that puts the job on one of the team's own machines, with whatever that machine holds.
    pub own_runner: Option<Span>,
    /// The job's environment, whose rules may have a person approve each run.
    pub environment: Option<Spanned<String>>,
    /// The variables that the workflow, the job and the step set. The values may be secret.
    pub variables: Vec<(Spanned<String>, String)>,
}

#[derive(Clone)]
pub struct Secret {
    /// Its name in the repository's secrets.
    pub name: String,
    pub span: Span,
    /// The file that an earlier step wrote it to. Without one, it is in the environment.
    pub file: Option<PathBuf>,
}

/// The token with which the session talks to GitHub.
#[derive(Clone, PartialEq)]
pub enum Token {
    /// The workflow's own, which has its `permissions`.
    Workflow,
    /// That of Anthropic's app, which can write contents, issues and pull requests.
    App,
    /// A secret or the output of a step, whose permissions no file tells.
    Other(String),
}

impl Holdings {
    /// `given` is the action's `github_token`. `has_app` says that the action gets a token of its own without one.
    pub(super) fn of(site: &Site, step: Block, given: Option<&Located>, has_app: bool, place: &Place) -> Self {
        let mut secrets = Vec::new();
        let inputs = step.entries("with").iter().map(|input| (step, input));
        for (block, entry) in site.variables().chain(inputs) {
            secrets.extend(block.located(&entry.node).iter().flat_map(|value| secrets_in(&site.filled(value))));
        }
        site.earlier.iter().for_each(|earlier| secrets.extend(left_by(*earlier, place)));
        let token = match given.map(|token| token.text.to_ascii_lowercase()) {
            None if has_app => Token::App,
            Some(text) if !text.contains("github.token") && !text.contains("secrets.github_token") => {
                Token::Other(text)
            }
            _ => Token::Workflow,
        };
        let variables = site.variables().map(|(block, entry)| {
            (
                Spanned { value: entry.key.clone(), span: block.file.span(entry.key_range.clone()) },
                entry.node.scalar().unwrap_or_default(),
            )
        });
        let extra = step.node.find("with.additional_permissions").and_then(|entry| step.located(&entry.node));
        let lines = extra.iter().flat_map(|list| {
            list.text
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .map(|line| Spanned { value: line.replace(':', ""), span: list.part(line).span() })
        });
        let of_job = |key: &str| site.blocks.iter().rev().find_map(|block| Some((*block, block.node.get(key)?)));
        let own_runner = of_job("runs-on").map(|(job, labels)| job.span(labels));
        let environment = of_job("environment").and_then(|(job, node)| {
            let name = node.get("name").unwrap_or(node);
            Some(Spanned { value: name.scalar()?, span: job.span(name) })
        });
        Self {
            secrets,
            own_runner: own_runner.filter(|labels| labels.text().contains(ACTION.own_runner)),
            environment,
            token,
            writes: writes(site),
            extra_permissions: lines.collect(),
            variables: variables.collect(),
        }
    }

    pub fn can_push(&self) -> bool {
        self.token != Token::Workflow || self.writes.iter().any(|scope| scope.value == "contents")
    }
}

/// The innermost `permissions` that there is.
pub(super) fn permissions<'a>(site: &Site<'a>) -> Option<(Block<'a>, &'a crate::syntax::Entry)> {
    site.blocks.iter().rev().find_map(|block| Some((*block, block.node.entry("permissions")?)))
}

fn writes(site: &Site) -> Vec<Spanned<String>> {
    let scopes = |span: Span, has_id_token: bool| {
        let names = ACTION.token_scopes.iter().filter(move |scope| has_id_token || **scope != "id-token");
        names.map(move |scope| Spanned { value: (*scope).to_owned(), span: span.clone() }).collect()
    };
    match (permissions(site), site.blocks.first()) {
        (Some((block, entry)), _) if entry.node.text() == Some("write-all") => scopes(block.span(&entry.node), true),
        (Some((block, entry)), _) => {
            let written = entry.node.entries().iter().filter(|scope| scope.node.text() == Some("write"));
            written.map(|scope| Spanned { value: scope.key.clone(), span: block.file.span(scope.range()) }).collect()
        }
        // A repository's default may be to write everything.
        (None, Some(workflow)) => scopes(workflow.file.span(0..0), false),
        (None, None) => Vec::new(),
    }
}

fn secrets_in(value: &Located) -> Vec<Secret> {
    let is_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let named = value.text.match_indices("secrets.").map(|(at, mark)| {
        let rest = &value.text[at + mark.len()..];
        let name = &rest[..rest.find(|character| !is_name(character)).unwrap_or(rest.len())];
        Secret { name: name.to_owned(), span: value.slice(at..at + mark.len() + name.len()).span(), file: None }
    });
    let whole = ["toJSON(secrets)", "toJson(secrets)", "secrets["].into_iter().filter(|mark| value.text.contains(mark));
    named
        .chain(whole.map(|_| Secret { name: "every secret".to_owned(), span: value.span(), file: None }))
        .filter(|secret| !secret.name.is_empty())
        .collect()
}

/// The secrets that an earlier step leaves behind, in a file or in the job's environment.
fn left_by(step: Block, place: &Place) -> Vec<Secret> {
    let action = step.text("uses").and_then(|uses| uses.split('@').next()).unwrap_or_default();
    let input = |key: &str| step.located(step.node.get("with")?.get(key)?);
    if action == "actions/checkout" && input("persist-credentials").is_none_or(|value| value.text != "false") {
        return ["token", "ssh-key"].into_iter().filter_map(input).flat_map(|value| secrets_in(&value)).collect();
    }
    let signing_in = ACTION.signing_in_actions.iter().find(|name| name.eq_ignore_ascii_case(action));
    if let Some((name, uses)) = signing_in.zip(step.node.get("uses")) {
        return vec![Secret { name: format!("the credentials of {name}"), span: step.span(uses), file: None }];
    }
    let Some(script) = step.node.get("run").and_then(|script| step.located(script)) else { return Vec::new() };
    let variables: Vec<_> = step
        .entries("env")
        .iter()
        .filter_map(|entry| Some((&entry.key, secrets_in(&step.located(&entry.node)?).pop()?)))
        .collect();
    let (mut secrets, mut document) = (Vec::new(), None::<(&str, &str)>);
    for line in script.text.lines() {
        let own_target = line.rsplit_once(" >").or_else(|| line.rsplit_once("tee ")).and_then(|(_, rest)| {
            rest.trim_start_matches('>')
                .split_whitespace()
                .find(|word| *word != "-a")
                .map(|word| word.trim_matches(['"', '\'']))
        });
        // The lines of a here-document go to the file that its first line names.
        let target = document.map(|(_, target)| target).or(own_target);
        document = match (document, line.split_once("<<")) {
            (Some((end, _)), _) if line.trim() == end => None,
            (None, Some((_, rest))) => {
                rest.split_whitespace().next().map(|end| end.trim_matches(['-', '"', '\''])).zip(own_target)
            }
            (open, _) => open,
        };
        let Some(target) = target.filter(|target| !target.starts_with('&') && !target.starts_with("/dev/")) else {
            continue;
        };
        let used = variables
            .iter()
            .filter(|(name, _)| line.contains(&format!("${name}")) || line.contains(&format!("${{{name}}}")));
        let found = secrets_in(&script.part(line))
            .into_iter()
            .chain(used.map(|(_, secret)| Secret { span: script.part(line.trim()).span(), ..secret.clone() }));
        let path = target.replace("$HOME", "~").replace("${HOME}", "~").replace("$GITHUB_WORKSPACE", ".");
        let file = (!target.contains("GITHUB_ENV")).then(|| place.resolve(&path));
        if !target.contains("GITHUB_OUTPUT") {
            secrets.extend(found.map(|secret| Secret { file: file.clone(), ..secret }));
        }
    }
    secrets
}

/// The line with which an earlier step puts a pull request's own code in the working directory.
pub(super) fn fork_checkout(site: &Site) -> Option<Span> {
    if !site.events().iter().any(|(name, _)| ACTION.public_events.contains_key(name)) {
        return None;
    }
    let mark_in =
        |value: &Located| ACTION.fork_marks.iter().find_map(|mark| Some((value.text.find(mark)?, mark.len())));
    let mut checkout = None;
    for step in &site.earlier {
        let with = |key: &str| {
            step.node
                .get("with")
                .and_then(|inputs: &Node| step.located(inputs.get(key)?))
                .map(|value| site.filled(&value))
        };
        if step.text("uses").is_some_and(|uses| uses.starts_with("actions/checkout@"))
            && with("path").is_none_or(|path| path.text == ".")
        {
            checkout = with("ref").filter(|value| mark_in(value).is_some()).map(|value| value.span());
        }
        if let Some(script) = step.node.get("run").and_then(|script| step.located(script)) {
            let is_checkout = |line: &&str| {
                line.contains("gh pr checkout")
                    || (["git checkout", "git switch"].iter().any(|command| line.contains(command))
                        && mark_in(&script).is_some())
            };
            checkout = script.text.lines().find(is_checkout).map(|line| script.part(line.trim()).span()).or(checkout);
        }
    }
    checkout
}
