//! The flags and settings that a step passes on to Claude Code.

use super::Ignored;
use super::arguments::{Argument, Arguments, has_expression};
use crate::host::layout;
use crate::host::{ACTION, CATALOG, DEFAULT_MODE, Flag, GivenSettings, JsonFile, LaunchDoubt, Layer, tool_list};
use crate::source::Located;
use crate::syntax::{Node, Value};
use std::sync::Arc;

use foldhash::HashMap;

use super::step::StepReader;
impl StepReader<'_> {
    pub(super) fn add_arguments(&mut self, Arguments { mut all, comment }: Arguments) {
        if let Some(comment) =
            comment.filter(|comment| comment.text.contains("\n--") || comment.text.contains("\n  --"))
        {
            self.ignore(
                Ignored::AfterComment { has_denial: comment.text.contains("--disallowed") },
                comment.slice(0..1).span(),
            );
        }
        let name_of = |argument: &Argument| argument.flag.as_ref().map(|flag| flag.text.clone()).unwrap_or_default();
        // Skipping permissions beats a mode, wherever it stands.
        all.sort_by_key(|argument| name_of(argument) == "dangerously-skip-permissions");
        let last_uses: HashMap<_, _> = all.iter().enumerate().map(|(at, argument)| (name_of(argument), at)).collect();
        for (at, Argument { flag, values }) in all.iter().enumerate() {
            let expression = values.iter().find(|value| has_expression(&value.text));
            let Some(flag) = flag else {
                expression
                    .into_iter()
                    .for_each(|expression| self.doubt_everything(LaunchDoubt::Expression, expression));
                continue;
            };
            let name = flag.text.as_str();
            let is_overridden = last_uses.get(name) != Some(&at) && !ACTION.accumulating_flags.contains(&name);
            match (name, values.first(), expression) {
                _ if is_overridden => {}
                // The word after a flag that takes none may be more flags.
                ("verbose" | "debug" | "continue" | "dangerously-skip-permissions", _, Some(expression)) => {
                    self.doubt_everything(LaunchDoubt::Expression, expression)
                }
                _ if ACTION.inert_flags.contains(&name) => {}
                ("allowedTools" | "allowed-tools" | "disallowedTools" | "disallowed-tools", first, _) => {
                    let is_denial = name.starts_with("dis");
                    let is_cut_off = all.get(at + 1).is_some_and(|next| next.flag.is_none());
                    if first.is_some_and(|first| first.text.is_empty()) && is_cut_off {
                        self.ignore(Ignored::Valueless { is_denial }, flag.span());
                    }
                    self.add_rules(if is_denial { Flag::Disallowed } else { Flag::Allowed }, values);
                }
                ("dangerously-skip-permissions", ..) => self
                    .launch
                    .add_flag(Flag::Mode, &Located::standing_for(&CATALOG.permission_modes.bypass, &flag.span())),
                ("settings", Some(value), _) => self.add_settings(value, Layer::Given),
                ("permission-prompt-tool", ..) => self.doubt_prompts(flag),
                ("mcp-config", ..) if self.answers_mentions && expression.is_none() => {
                    // The project's own file is loaded without the flag.
                    let is_kept =
                        |text: &str| text.starts_with('{') || text.trim_start_matches("./") == layout::MCP_CONFIG;
                    if !values.iter().all(|value| is_kept(value.text.trim())) {
                        self.ignore(Ignored::ServersFile, flag.span());
                    }
                    self.add_key("--mcp-config", values);
                }
                ("permission-mode", _, Some(expression)) => {
                    self.doubt_value("may-allow", expression);
                    self.loosest.extend(
                        [ACTION.mention_mode, &CATALOG.permission_modes.bypass]
                            .map(|mode| (Flag::Mode, mode.to_owned())),
                    );
                    self.strictest.push((Flag::Mode, DEFAULT_MODE.to_owned()));
                }
                ("add-dir", _, Some(expression)) => {
                    self.doubt_value("may-allow", expression);
                    self.loosest.push((Flag::Folder, "/".to_owned()));
                }
                ("tools" | "agent" | "setting-sources", _, Some(expression)) => {
                    self.doubt_everything(LaunchDoubt::Expression, expression)
                }
                _ if has_expression(name) => self.doubt_everything(LaunchDoubt::Expression, flag),
                ("permission-mode", Some(mode), _) if CATALOG.permission_modes.canonical(&mode.text).is_none() => {
                    self.ignore(Ignored::Mode, mode.span())
                }
                ("permission-mode", Some(value), _) => self.launch.add_flag(Flag::Mode, value),
                ("tools", Some(value), _) => self.launch.add_flag(Flag::Tools, value),
                ("agent", Some(value), _) => self.launch.add_flag(Flag::Agent, value),
                ("setting-sources", Some(value), _) if !value.text.is_empty() => {
                    self.launch.add_flag(Flag::Sources, value)
                }
                ("add-dir", ..) => values.iter().for_each(|folder| self.launch.add_flag(Flag::Folder, folder)),
                (_, None, _) => self.add_key(&format!("--{name}"), std::slice::from_ref(flag)),
                _ => self.add_key(&format!("--{name}"), values),
            }
        }
    }

    /// The action cuts each word at its commas and joins the pieces with commas. Claude Code then splits that again.
    pub(super) fn add_rules(&mut self, flag: Flag, words: &[Located]) {
        let Some(first) = words.first() else { return };
        let (mut joined, mut seams) = (first.slice(0..0), Vec::new());
        for word in words {
            for piece in word.text.split(',').map(str::trim).filter(|piece| !piece.is_empty()) {
                joined.append(&word.part(piece), 0..piece.len());
                joined.push(',');
            }
            seams.push(joined.text.len());
        }
        let (mut certain, mut start) = (first.slice(0..0), 0);
        for text in tool_list::split(&joined.text) {
            let rule = joined.part(text);
            start += joined.text[start..].find(text).unwrap_or_default();
            let next_seam = seams.get(seams.partition_point(|seam| *seam <= start));
            if next_seam.is_some_and(|seam| *seam < start + text.len()) {
                self.ignore(
                    Ignored::SplitRule { is_denial: flag == Flag::Disallowed, arrives_as: text.to_owned() },
                    rule.span(),
                );
            } else if has_expression(text) {
                self.doubt_rule(flag, &rule);
            } else {
                certain.append(&rule, 0..text.len());
                certain.push(',');
            }
            start += text.len();
        }
        self.launch.add_flag(flag, &certain);
    }

    /// The action's `settings` becomes the user's settings.
    pub(super) fn add_settings(&mut self, value: &Located, layer: Layer) {
        let json = match GivenSettings::read(value) {
            Ok(GivenSettings::Inline(json)) => json,
            _ if has_expression(&value.text) => return self.doubt_everything(LaunchDoubt::Expression, value),
            Err(error) => return self.ignore(Ignored::Settings { reason: error.value.message }, error.span),
            Ok(GivenSettings::Path(path)) => match JsonFile::read(self.sources, &self.place.cwd.join(path)) {
                Some(Ok(json)) => json,
                _ => return self.doubt_everything(LaunchDoubt::MissingSettings, value),
            },
        };
        let JsonFile { file, mut root } = json;
        for (key, flag) in [("allow", Flag::Allowed), ("ask", Flag::Disallowed), ("deny", Flag::Disallowed)] {
            let Some(Value::List(rules)) =
                root.get_mut("permissions").and_then(|lists| lists.get_mut(key)).map(|list| &mut list.value)
            else {
                continue;
            };
            for rule in rules.extract_if(.., |rule| rule.text().is_some_and(has_expression)) {
                self.doubt_rule(
                    flag,
                    &Located::standing_for(rule.text().unwrap_or_default(), &file.span(rule.range.clone())),
                );
            }
        }
        let deciding = ["permissions", "sandbox", "agent"].into_iter().filter_map(|key| root.get(key));
        if deciding.flat_map(Node::texts).any(has_expression) {
            return self.doubt_everything(LaunchDoubt::Expression, value);
        }
        let source = if layer == Layer::User { Some(self.place.user_dir.as_path()) } else { file.path.parent() };
        self.launch.add_layer(JsonFile { file: Arc::clone(&file), root }, layer, source);
    }

    /// Keeps what is not modelled as a setting of its own, so that `diff` sees it change.
    pub(super) fn add_key(&mut self, name: &str, values: &[Located]) {
        let Some(first) = values.first() else { return };
        let items = values.iter().map(|value| Node::of_text(&value.text, value.span().range)).collect();
        let root = Node { value: Value::List(items), range: first.span().range }
            .under(&format!("workflow.{}", name.replace('.', "")));
        self.launch.add_layer(JsonFile { file: Arc::clone(&first.file), root }, Layer::Flags, None);
    }
}
