//! Hooks, which have one shape in frontmatter, settings and plugins.

mod group;
pub mod guard;
pub mod script;

use std::ops::Range;
use std::sync::Arc;

pub use group::{Handler, HookGroup};

use crate::host::{CATALOG, Effect, Fault, Problem, Unmodelled};
use crate::source::{File, Span, Spanned};
use crate::syntax::Value;
use crate::syntax::{Entry, Node};
use crate::text::near_miss;

#[derive(Clone, Default)]
pub struct Hooks {
    pub groups: Vec<HookGroup>,
    pub problems: Vec<Problem>,
    /// Events that the catalog lacks, which may be newer than it.
    pub unknown: Vec<Unmodelled>,
    pub is_from_plugin: bool,
}

impl Hooks {
    /// Reads `owner.hooks`. A value that is not a mapping has the effect `misshapen`.
    pub fn of(file: &Arc<File>, owner: &Node, misshapen: Effect) -> Self {
        let mut reader = HookReader { file, hooks: Self::default() };
        for stray in owner.entries().iter().filter(|entry| is_guard(entry)) {
            reader.fault(Effect::Fatal, &stray.key_range, Fault::EventOutsideHooks { event: stray.key.clone() });
        }
        match owner.entry("hooks") {
            Some(field) if field.node.is_map() => reader.events(&field.node),
            Some(field) if field.node.is_truthy() => {
                let effect = if hides_guard(&field.node) { Effect::Fatal } else { misshapen };
                reader.fault(effect, &field.key_range, Fault::HooksNotAMapping(field.node.kind()));
            }
            _ => {}
        }
        reader.hooks
    }

    /// Reads a mapping of events.
    pub fn from_events(file: &Arc<File>, events: &Node) -> Self {
        let mut reader = HookReader { file, hooks: Self::default() };
        reader.events(events);
        reader.hooks
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.unknown.is_empty()
    }

    pub fn fatal_problem(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.is_fatal())
    }

    pub fn extend(&mut self, other: Self) {
        self.groups.extend(other.groups);
        self.problems.extend(other.problems);
        self.unknown.extend(other.unknown);
    }

    pub fn handlers(&self) -> impl Iterator<Item = (&HookGroup, &Handler)> {
        self.groups.iter().flat_map(|group| group.handlers.iter().map(move |handler| (group, handler)))
    }
}

fn is_guard(entry: &Entry) -> bool {
    let is_empty = entry.node.is_null() || (entry.node.is_list() && entry.node.items().is_empty());
    CATALOG.hooks.guards.contains(&entry.key) && !is_empty
}

/// Claude Code refuses a guard that it finds at the wrong depth, rather than run without it.
fn hides_guard(node: &Node) -> bool {
    node.items().iter().any(hides_guard)
        || node.entries().iter().any(|entry| is_guard(entry) || hides_guard(&entry.node))
}

struct HookReader<'a> {
    file: &'a Arc<File>,
    hooks: Hooks,
}

/// Where a part is wrong, and how.
type Located = (Range<usize>, Fault);

impl HookReader<'_> {
    fn events(&mut self, events: &Node) {
        for event in events.entries().iter().filter(|event| !event.node.is_null()) {
            let is_fatal = CATALOG.hooks.guards.contains(&event.key) || hides_guard(&event.node);
            let effect = if is_fatal { Effect::Fatal } else { Effect::Partial };
            if !CATALOG.hooks.events.contains_key(&event.key) {
                self.unknown_event(event, effect);
            } else if !event.node.is_list() {
                self.fault(
                    effect,
                    &event.key_range,
                    Fault::EventNotAList { event: event.key.clone(), kind: event.node.kind() },
                );
            } else {
                for item in event.node.items() {
                    match self.group(event, item, effect) {
                        Ok(group) => self.add(group),
                        Err((range, fault)) => self.fault(effect, &range, fault),
                    }
                }
            }
        }
    }

    fn unknown_event(&mut self, event: &Entry, effect: Effect) {
        let meant = near_miss(&event.key, CATALOG.hooks.events.keys().map(String::as_str));
        let may_be_new = meant.is_none() && event.node.is_list() && event.key.starts_with(char::is_uppercase);
        if may_be_new && !event.node.items().is_empty() {
            self.hooks.unknown.push(Unmodelled::new(self.file, event));
        }
        let is_remark = event.key.starts_with(['_', '$', '/']) || event.key == "description";
        let effect = if effect != Effect::Fatal && (may_be_new || is_remark) { Effect::Doubtful } else { effect };
        self.fault(effect, &event.key_range, Fault::UnknownEvent { event: event.key.clone(), meant });
    }

    /// Claude Code drops a handler that is wrong, and still runs the others of its group.
    fn group(&mut self, event: &Entry, item: &Node, effect: Effect) -> Result<HookGroup, Located> {
        let handlers = item.get("hooks").filter(|handlers| handlers.is_list());
        let handlers = handlers.ok_or_else(|| (head(item), Fault::GroupLacksHandlers { event: event.key.clone() }))?;
        let matcher = item.entry("matcher").map(|matcher| {
            let not_text = || (matcher.key_range.clone(), Fault::MatcherNotText(matcher.node.kind()));
            self.text(&matcher.node).ok_or_else(not_text)
        });
        let mut group = HookGroup {
            event: Spanned { value: event.key.clone(), span: self.span(&event.key_range) },
            matcher: matcher.transpose()?,
            handlers: Vec::new(),
        };
        for handler in handlers.items() {
            match self.handler(event, handler) {
                Ok(handler) => group.handlers.push(handler),
                Err((range, fault)) => self.fault(effect, &range, fault),
            }
        }
        Ok(group)
    }

    fn handler(&self, event: &Entry, handler: &Node) -> Result<Handler, Located> {
        let types = &CATALOG.hooks.handlers;
        let Some((kind, needed)) = handler.get("type").and_then(Node::text).and_then(|kind| types.get_key_value(kind))
        else {
            let range = handler.entry("type").map_or(head(handler), Entry::range);
            return Err((range, Fault::UnknownHandlerType));
        };
        if let Some(key) = needed.iter().find(|key| handler.get(key).and_then(Node::text).is_none()) {
            return Err((head(handler), Fault::HandlerLacks { handler: kind, key }));
        }
        for (key, shape) in CATALOG.hooks.options_of(kind) {
            if let Some(option) = handler.entry(key).filter(|option| !shape.accepts(&option.node)) {
                return Err((option.key_range.clone(), Fault::HandlerMisshapen { key, shape }));
            }
        }
        let command =
            if kind == "command" { handler.get("command").and_then(|command| self.text(command)) } else { None };
        let arguments = handler.get("args").filter(|arguments| arguments.is_list());
        let is_on = |entry: &&Entry| matches!(entry.key.as_str(), "async" | "asyncRewake") && entry.node.is_truthy();
        let text = |key| handler.get(key).and_then(Node::text);
        let tool =
            text("server").zip(text("tool")).map(|(server, tool)| format!("{}{server}__{tool}", super::mcp::PREFIX));
        let blocks_on_failure = text("onFailure") == Some("block");
        Ok(Handler {
            kind: Spanned {
                value: kind,
                span: self.span(&handler.get("type").map_or_else(|| head(handler), |kind| kind.range.clone())),
            },
            is_for_powershell: text("shell") == Some("powershell"),
            blocks_on_failure,
            command,
            callee: text("url").map(super::mcp::origin).or(tool),
            arguments: arguments.map(|arguments| arguments.items().iter().filter_map(|item| self.text(item)).collect()),
            condition: handler.get("if").and_then(|condition| self.text(condition)),
            background: handler.entries().iter().find(is_on).map(|entry| self.span(&entry.key_range)),
            timeout: handler.get("timeout").and_then(|timeout| match timeout.value {
                Value::Number(value) => Some(Spanned { value, span: self.span(&timeout.range) }),
                _ => None,
            }),
            is_unconditional: handler.entries().iter().all(|entry| {
                matches!(entry.key.as_str(), "type" | "command" | "args" | "statusMessage" | "onFailure")
                    || (blocks_on_failure && entry.key == "timeout")
            }),
            // A guard that times out lets the call through, and any other hook merely stops.
            identity: handler.identity(if is_guard(event) {
                &["statusMessage"]
            } else {
                &["statusMessage", "timeout"]
            }),
        })
    }

    fn add(&mut self, group: HookGroup) {
        let takes_matcher = !CATALOG.hooks.unmatched.contains(&group.event.value);
        if takes_matcher
            && let Some(matcher) = group.filter().filter(|matcher| regress::Regex::new(&matcher.value).is_err())
        {
            self.fault(Effect::Partial, &matcher.span.range, Fault::MatcherBroken);
        }
        self.hooks.groups.push(group);
    }

    fn fault(&mut self, effect: Effect, range: &Range<usize>, fault: Fault) {
        self.hooks.problems.push(Problem::new(effect, self.span(range), fault));
    }

    fn text(&self, node: &Node) -> Option<Spanned<String>> {
        node.text().map(|text| Spanned { value: text.to_owned(), span: self.span(&node.range) })
    }

    fn span(&self, range: &Range<usize>) -> Span {
        self.file.span(range.clone())
    }
}

/// Where to point at a node without showing its contents.
fn head(node: &Node) -> Range<usize> {
    node.entries().first().map_or(node.range.start..node.range.start, |first| first.key_range.clone())
}
