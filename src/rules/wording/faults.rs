use super::Worded;
use crate::host::{CATALOG, Fault, Shape};
use crate::text::{code, did_you_mean, one_of};

impl Worded for Fault {
    fn what(&self) -> String {
        match self {
            Self::Syntax(error) => error.message.clone(),
            Self::Unreadable(error) => error.to_string(),
            Self::NotAnObject(kind) => format!("it is {kind}, not a JSON object"),
            Self::Misshapen { key, shape } => format!("`{key}` must be {}", shape.what()),
            Self::NotAList { key } => format!("`{key}` is not a list"),
            Self::Lacks { key } => format!("it has no `{key}`"),
            Self::LacksList { key } => format!("it has no `{key}` list"),
            Self::FlagAgentNotAnObject { name, kind } => format!("{} is {kind}, not an object", code(name)),
            Self::FlagAgentStartsWithDash { name } => format!("{} starts with `-`", code(name)),
            Self::FlagAgentLacks { name, key } => format!("{} has no `{key}`", code(name)),
            Self::FlagAgentMisshapen { name, key, shape } => {
                format!("`{key}` of {} must be {}", code(name), shape.what())
            }
            Self::EventOutsideHooks { event } => format!("`{event}` is outside `hooks`"),
            Self::HooksNotAMapping(kind) => format!("`hooks` is {kind}, not a mapping of events"),
            Self::UnknownEvent { event, .. } => format!("{} is not a hook event", code(event)),
            Self::EventNotAList { event, kind } => format!("`{event}` is {kind}, not a list"),
            Self::GroupLacksHandlers { event } => format!("an entry of `{event}` has no `hooks` list"),
            Self::MatcherNotText(kind) => format!("`matcher` is {kind}, not text"),
            Self::MatcherBroken => "its matcher is not a valid regular expression".to_owned(),
            Self::UnknownHandlerType => {
                format!("a handler's `type` must be {}", one_of(CATALOG.hooks.handlers.keys().map(|name| code(name))))
            }
            Self::HandlerLacks { handler, key } => format!("a `{handler}` handler needs `{key}`, as text"),
            Self::HandlerMisshapen { key, shape } => format!("a handler's `{key}` must be {}", shape.what()),
            Self::InManifestFolder { name } => {
                format!("Claude Code does not look for `{name}/` inside `.claude-plugin`")
            }
            Self::ServerMalformed => "it is neither a server's name nor `name: {settings}`".to_owned(),
            Self::UnknownTransport => {
                format!("its `type` is not {}", one_of(CATALOG.mcp_transports.keys().map(|name| code(name))))
            }
            Self::UrlWithoutTransport => "it has a `url` but no `type`".to_owned(),
            Self::ServerLacks { transport, key } => format!("a server of type `{transport}` needs `{key}`"),
            Self::ServerEntryUnmatched => "this entry lets no server through".to_owned(),
            Self::SourceNotRelative => {
                "a `source` that is text must be a folder inside the marketplace, and start with `./`".to_owned()
            }
            Self::UnknownSource => format!(
                "the kind of source is not {}",
                crate::text::one_of(CATALOG.plugin_sources.keys().map(|kind| code(kind)))
            ),
            Self::PluginRepeated { name } => format!("an earlier entry is also called {}", code(name)),
            Self::PluginFolderMissing { written } => format!("the plugin folder {} does not exist", code(written)),
            Self::FileMissing { written } => format!("{} does not exist", code(written)),
            Self::ManifestConflict => {
                "its entry lists components under `\"strict\": false`, and it also has a plugin.json".to_owned()
            }
            Self::CallsItself { name } => format!("this call leads back to {}", code(name)),
            Self::CallsTooDeep => "its calls nest deeper than GitHub allows, or there are too many".to_owned(),
            Self::MemberUnnamed => "a member has no `name`".to_owned(),
            Self::MemberRepeated { name } => {
                format!("the member {} occurs twice, so messages reach only one", code(name))
            }
        }
    }

    fn help(&self) -> Option<String> {
        let help = match self {
            Self::UnknownEvent { meant: Some(meant), .. } => {
                return Some(did_you_mean(meant));
            }
            Self::UnknownEvent { meant: None, .. } => {
                "events have names such as `PreToolUse`, `PostToolUse` and `Stop`"
            }
            Self::EventOutsideHooks { .. } => "move it under `hooks`",
            Self::HooksNotAMapping(_)
            | Self::EventNotAList { .. }
            | Self::GroupLacksHandlers { .. }
            | Self::MatcherNotText(_)
            | Self::UnknownHandlerType
            | Self::HandlerLacks { .. } => {
                "each event takes a list of `{matcher, hooks: [{type: command, command: …}]}`"
            }
            Self::MatcherBroken => "a matcher is a list of exact names such as `Edit|Write`, or a regular expression",
            Self::InManifestFolder { .. } => "move it up, beside `.claude-plugin`",
            Self::ManifestConflict => "remove `strict`, or the plugin.json",
            Self::Syntax(_) | Self::NotAnObject(_) => {
                "correct it here; JSON is one object, with double quotes and no comments or trailing commas"
            }
            Self::Unreadable(_) => "make it a readable file, or remove it",
            Self::Misshapen { key, .. } | Self::HandlerMisshapen { key, .. } | Self::NotAList { key } => {
                return Some(format!("correct `{key}`, or remove it"));
            }
            Self::FlagAgentMisshapen { key, .. } => return Some(format!("correct `{key}`, or remove it")),
            Self::Lacks { key }
            | Self::LacksList { key }
            | Self::FlagAgentLacks { key, .. }
            | Self::ServerLacks { key, .. } => return Some(format!("add `{key}`")),
            Self::FlagAgentNotAnObject { .. } => "write `{\"description\": …, \"prompt\": …}`",
            Self::FlagAgentStartsWithDash { .. } => "start its name with a letter",
            Self::ServerMalformed => {
                "write `- name`, or `- name:` with `command` or `type` and `url` indented under it"
            }
            Self::UnknownTransport => "write `stdio` for a `command`, or `http` for a `url`",
            Self::UrlWithoutTransport => "add `\"type\": \"http\"`, or `sse` for an older server",
            Self::PluginFolderMissing { .. } | Self::FileMissing { .. } => "correct the path, or commit what it names",
            Self::ServerEntryUnmatched => {
                "write `{\"serverName\": NAME}` with only letters, digits, `-` and `_`; name a plugin's server by `serverUrl` or `serverCommand`"
            }
            Self::SourceNotRelative | Self::UnknownSource => {
                "write `./FOLDER`, or a mapping such as `{\"source\": \"github\", \"repo\": \"OWNER/NAME\"}`"
            }
            Self::PluginRepeated { .. } => "rename one, or remove it",
            Self::CallsItself { .. } | Self::CallsTooDeep => "take out this call",
            Self::MemberUnnamed | Self::MemberRepeated { .. } => "give each member a name of its own",
        };
        Some(help.to_owned())
    }
}

impl Worded for Shape {
    fn what(&self) -> String {
        let choices = || one_of(self.choices().iter().map(|choice| code(choice)));
        match self {
            Self::Any => "anything".to_owned(),
            Self::Text => "text".to_owned(),
            Self::Url => "a URL".to_owned(),
            Self::Boolean | Self::Switch => "`true` or `false`".to_owned(),
            Self::Number => "a number".to_owned(),
            Self::Positive => "a number above 0".to_owned(),
            Self::List => "a list".to_owned(),
            Self::Mapping => "a mapping".to_owned(),
            Self::Names => "a list of names".to_owned(),
            Self::Null => "`null`".to_owned(),
            Self::Share { may_be_zero: true } => "a number from 0 to 1".to_owned(),
            Self::Share { may_be_zero: false } => "a number above 0 and at most 1".to_owned(),
            Self::ListOf(shape) => format!("a list in which each item is {}", shape.what()),
            Self::MappingOf(shape) => format!("a mapping from names to {}", shape.what()),
            Self::With(keys) => {
                let keys: Vec<_> = keys.iter().map(|(key, shape)| format!("`{key}` ({})", shape.what())).collect();
                format!("a mapping with {}", keys.join(" and "))
            }
            Self::Either(shapes) => shapes.first().map(Worded::what).unwrap_or_default(),
            Self::Choice(_) => choices(),
            Self::Level(_) => format!("an integer, {}", choices()),
            Self::Count { min, max: None, .. } => format!("a whole number from {min}"),
            Self::Count { min, max: Some(max), .. } => format!("a whole number from {min} to {max}"),
            Self::PluginName => "a name without spaces or colons".to_owned(),
            Self::Paths(ending) => format!("paths inside the plugin that start with `./` and end in `{ending}`"),
            Self::Components => "paths inside the plugin that start with `./`".to_owned(),
        }
    }
}
