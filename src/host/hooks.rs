//! Hooks, which have one shape in frontmatter, settings and plugins.

use std::ops::Range;
use std::sync::Arc;

use super::{CATALOG, Effect, Problem};
use crate::source::wording::{code, did_you_mean, near_miss, one_of};
use crate::source::{File, Span, Spanned};
use crate::syntax::{Entry, Node};

const SHAPE_HELP: &str = "each event takes a list of `{matcher, hooks: [{type: command, command: …}]}`";

#[derive(Clone, Default)]
pub struct Hooks {
    pub groups: Vec<HookGroup>,
    pub problems: Vec<Problem>,
}

#[derive(Clone)]
pub struct HookGroup {
    pub event: Spanned<String>,
    pub matcher: Option<Spanned<String>>,
    pub handlers: Vec<Handler>,
}

#[derive(Clone)]
pub struct Handler {
    pub command: Option<Spanned<String>>,
    /// All of it as JSON, to tell when it changes. It may hold secrets.
    pub identity: String,
}

impl Hooks {
    /// Reads `owner.hooks`. A value that is not a mapping has the effect `misshapen`.
    pub fn of(file: &Arc<File>, owner: &Node, misshapen: Effect) -> Self {
        let mut reader = Reader { file, hooks: Self::default() };
        for stray in owner.entries().iter().filter(|entry| is_guard(entry)) {
            let what = format!("`{}` is outside `hooks`", stray.key);
            reader.fault(Effect::Fatal, &stray.key_range, what, "move it under `hooks`");
        }
        match owner.entry("hooks") {
            Some(field) if field.node.is_map() => reader.events(&field.node),
            Some(field) if field.node.is_truthy() => {
                let effect = if hides_guard(&field.node) { Effect::Fatal } else { misshapen };
                let what = format!("`hooks` is {}, not a mapping of events", field.node.kind());
                reader.fault(effect, &field.key_range, what, SHAPE_HELP);
            }
            _ => {}
        }
        reader.hooks
    }

    /// Reads a mapping of events.
    pub fn from_events(file: &Arc<File>, events: &Node) -> Self {
        let mut reader = Reader { file, hooks: Self::default() };
        reader.events(events);
        reader.hooks
    }

    pub fn fatal_problem(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.is_fatal())
    }

    pub fn extend(&mut self, other: Self) {
        self.groups.extend(other.groups);
        self.problems.extend(other.problems);
    }

    pub fn commands(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.groups.iter().flat_map(|group| &group.handlers).filter_map(|handler| handler.command.as_ref())
    }
}

impl HookGroup {
    /// The matcher, unless it matches everything.
    pub fn filter(&self) -> Option<&Spanned<String>> {
        self.matcher.as_ref().filter(|matcher| !matches!(matcher.value.as_str(), "" | "*" | ".*"))
    }

    /// The names in a matcher that is a list of exact names, and none for a regular expression.
    pub fn matched_names(&self) -> Vec<Spanned<&str>> {
        let Some(matcher) = self.filter().filter(|matcher| is_name_list(&matcher.value)) else { return Vec::new() };
        let names = matcher.value.split(['|', ',']).map(str::trim).filter(|name| !name.is_empty());
        matcher.span.clone().locate(names).collect()
    }
}

fn is_name_list(matcher: &str) -> bool {
    matcher.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_- ,|".contains(&byte))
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

struct Reader<'a> {
    file: &'a Arc<File>,
    hooks: Hooks,
}

/// Where a part is wrong, and how.
type Fault = (Range<usize>, String);

impl Reader<'_> {
    fn events(&mut self, events: &Node) {
        for event in events.entries().iter().filter(|event| !event.node.is_null()) {
            let is_fatal = CATALOG.hooks.guards.contains(&event.key) || hides_guard(&event.node);
            let effect = if is_fatal { Effect::Fatal } else { Effect::Partial };
            if !CATALOG.hooks.events.contains(&event.key) {
                self.unknown_event(event, effect);
            } else if !event.node.is_list() {
                let what = format!("`{}` is {}, not a list", event.key, event.node.kind());
                self.fault(effect, &event.key_range, what, SHAPE_HELP);
            } else {
                for item in event.node.items() {
                    match self.group(event, item) {
                        Ok(group) => self.add(group),
                        Err((range, what)) => self.fault(effect, &range, what, SHAPE_HELP),
                    }
                }
            }
        }
    }

    fn unknown_event(&mut self, event: &Entry, effect: Effect) {
        let meant = near_miss(&event.key, CATALOG.hooks.events.iter().map(String::as_str));
        let may_be_new = meant.is_none() && event.node.is_list() && event.key.starts_with(char::is_uppercase);
        let is_remark = event.key.starts_with(['_', '$', '/']) || event.key == "description";
        let effect = if effect != Effect::Fatal && (may_be_new || is_remark) { Effect::Doubtful } else { effect };
        let help =
            meant.map_or("events have names such as `PreToolUse`, `PostToolUse` and `Stop`".into(), did_you_mean);
        self.fault(effect, &event.key_range, format!("{} is not a hook event", code(&event.key)), &help);
    }

    fn group(&self, event: &Entry, item: &Node) -> Result<HookGroup, Fault> {
        let handlers = item.get("hooks").filter(|handlers| handlers.is_list());
        let handlers =
            handlers.ok_or_else(|| (head(item), format!("an entry of `{}` has no `hooks` list", event.key)))?;
        let matcher = item.entry("matcher").map(|matcher| {
            let not_text = || (matcher.key_range.clone(), format!("`matcher` is {}, not text", matcher.node.kind()));
            self.text(&matcher.node).ok_or_else(not_text)
        });
        Ok(HookGroup {
            event: Spanned { value: event.key.clone(), span: self.span(&event.key_range) },
            matcher: matcher.transpose()?,
            handlers: handlers.items().iter().map(|handler| self.handler(handler)).collect::<Result<_, _>>()?,
        })
    }

    fn handler(&self, handler: &Node) -> Result<Handler, Fault> {
        let types = &CATALOG.hooks.handlers;
        let Some((kind, needed)) = handler.get("type").and_then(Node::text).and_then(|kind| types.get_key_value(kind))
        else {
            let range = handler.entry("type").map_or(head(handler), Entry::range);
            return Err((range, format!("a handler's `type` must be {}", one_of(types.keys().map(|own| code(own))))));
        };
        if let Some(key) = needed.iter().find(|key| handler.get(key).and_then(Node::text).is_none()) {
            return Err((head(handler), format!("a `{kind}` handler needs `{key}`, as text")));
        }
        for (key, shape) in &CATALOG.hooks.options {
            if let Some(option) = handler.entry(key).filter(|option| !shape.accepts(&option.node)) {
                return Err((option.key_range.clone(), format!("a handler's `{key}` must be {shape}")));
            }
        }
        let command = handler.get("command").filter(|_| kind == "command").and_then(|command| self.text(command));
        Ok(Handler { command, identity: handler.to_json().to_string() })
    }

    fn add(&mut self, group: HookGroup) {
        let has_tool_matcher = CATALOG.hooks.match_tools.contains(&group.event.value);
        for name in
            group.matched_names().into_iter().filter(|name| has_tool_matcher && CATALOG.tool(name.value).is_none())
        {
            if let super::Mistake::Typo(meant) = super::Mistake::of(name.value) {
                let what = format!("its matcher names {}, which is not a tool", code(name.value));
                self.fault(Effect::Doubtful, &name.span.range, what, &did_you_mean(meant));
            }
        }
        if let Some(matcher) = group.filter().filter(|matcher| is_broken_pattern(&matcher.value)) {
            let help = "a matcher is a list of exact names such as `Edit|Write`, or a regular expression";
            self.fault(Effect::Partial, &matcher.span.range, "its matcher is not a valid regular expression", help);
        }
        self.hooks.groups.push(group);
    }

    fn fault(&mut self, effect: Effect, range: &Range<usize>, what: impl Into<String>, help: &str) {
        self.hooks.problems.push(Problem::new(effect, self.span(range), what).help(help));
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

/// Only the faults that JavaScript's dialect shares with every other: unbalanced groups, and nothing to repeat.
fn is_broken_pattern(pattern: &str) -> bool {
    let (mut depth, mut in_class, mut previous) = (0_usize, false, '|');
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' if characters.next().is_none() => return true,
            _ if in_class => in_class = character != ']',
            '[' => in_class = true,
            '(' => depth += 1,
            ')' if depth == 0 => return true,
            ')' => depth -= 1,
            '*' | '+' if matches!(previous, '|' | '(' | '*' | '+') => return true,
            _ => {}
        }
        previous = character;
    }
    in_class || depth > 0
}

#[cfg(test)]
mod tests {
    use super::is_broken_pattern;

    #[test]
    fn patterns_that_javascript_accepts_are_not_broken() {
        for pattern in ["^(?!Read).*", "mcp__.*", r"a\(", "[(*]", "a{", r"(a)\1", r"\\*"] {
            assert!(!is_broken_pattern(pattern), "{pattern}");
        }
        for pattern in ["(", "Edit|*.ts", "[a", "a)", "a\\", "src/**"] {
            assert!(is_broken_pattern(pattern), "{pattern}");
        }
    }
}
