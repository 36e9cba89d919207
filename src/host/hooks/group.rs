//! One entry of an event: what it matches, and what it runs.

use regex_automata::nfa::thompson::pikevm::PikeVM;

use crate::host::tool_name;
use crate::source::{Span, Spanned};

#[derive(Clone)]
pub struct HookGroup {
    pub event: Spanned<String>,
    pub matcher: Option<Spanned<String>>,
    pub handlers: Vec<Handler>,
}

#[derive(Clone)]
pub struct Handler {
    /// `type`
    pub kind: Spanned<&'static str>,
    pub is_for_powershell: bool,
    pub command: Option<Spanned<String>>,
    /// The origin of the URL, or the MCP tool, that a handler without a command calls.
    pub callee: Option<String>,
    /// In the exec form no shell runs, and the command is a program with these arguments.
    pub arguments: Option<Vec<Spanned<String>>>,
    /// `if`
    pub condition: Option<Spanned<String>>,
    /// Where it is set to run in the background.
    pub background: Option<Span>,
    /// In seconds, with the place of the number.
    pub timeout: Option<Spanned<f64>>,
    /// `onFailure: "block"`: a failure or a timeout refuses the call.
    pub blocks_on_failure: bool,
    /// It has nothing but a command, and perhaps a message.
    pub is_unconditional: bool,
    /// All of it as JSON, to tell when it changes. It may hold secrets.
    pub identity: String,
}

impl Handler {
    /// What it runs or calls. `None` for one that asks a model.
    pub fn target(&self) -> Option<String> {
        self.line().or_else(|| self.callee.clone())
    }

    /// Its command, and then the arguments of the exec form.
    pub fn words(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.command.iter().chain(self.arguments.iter().flatten())
    }

    pub fn line(&self) -> Option<String> {
        self.command.is_some().then(|| self.words().map(|word| word.value.as_str()).collect::<Vec<_>>().join(" "))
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

    /// Whether the matcher takes this tool or agent, or is too intricate to tell.
    pub fn may_fire_for(&self, name: &str) -> bool {
        self.may_fire_for_any([name])
    }

    pub fn may_fire_for_any<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> bool {
        let Some(Spanned { value: matcher, .. }) = self.filter() else { return true };
        let mut names = names.into_iter();
        if is_name_list(matcher) {
            let listed: Vec<_> = matcher.split(['|', ',']).map(|listed| tool_name::canonical(listed.trim())).collect();
            return names.any(|name| listed.contains(&name));
        }
        let Ok(script) = regress::Regex::new(matcher) else { return false };
        // JavaScript's engine backtracks, so it is asked only where a linear one cannot be, and then only if that is cheap.
        let syntax = regex_automata::util::syntax::Config::new().unicode(false).utf8(false);
        match PikeVM::builder().syntax(syntax).build(matcher) {
            Ok(linear) => names.any(|name| linear.is_match(&mut linear.create_cache(), name)),
            Err(_)
                if matcher.matches(['*', '+', '{', '|']).count() > 3
                    || [")*", ")+", "){"].iter().any(|group| matcher.contains(group)) =>
            {
                true
            }
            Err(_) => names.any(|name| script.find(name).is_some()),
        }
    }
}

fn is_name_list(matcher: &str) -> bool {
    matcher.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_- ,|".contains(&byte))
}
