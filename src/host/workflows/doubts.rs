//! What a step leaves open, as the flags of its loosest and its strictest reading.

use super::arguments::{has_expression, replace_expressions};
use crate::host::{CATALOG, Flag, LaunchDoubt};
use crate::source::{Located, Span, Spanned};

use super::step::StepReader;
impl StepReader<'_> {
    pub(super) fn doubt_rule(&mut self, flag: Flag, rule: &Located) {
        let widest = replace_expressions(&rule.text, |_| "*".to_owned());
        let names_tool = !has_expression(rule.text.split('(').next().unwrap_or_default());
        self.doubt_value(if flag == Flag::Allowed { "may-allow" } else { "may-deny" }, rule);
        match (flag, names_tool) {
            (Flag::Allowed, true) => self.loosest.push((flag, widest)),
            (Flag::Allowed, false) => self.allow_everything(),
            _ => self.strictest.push((flag, widest)),
        }
    }

    pub(super) fn doubt_everything(&mut self, doubt: LaunchDoubt, cause: &Located) {
        self.doubt(doubt, cause.span());
        self.doubt_value("may-allow", cause);
        self.allow_everything();
        self.loosest.push((Flag::Sources, String::new()));
        self.strictest.push((Flag::Disallowed, "*".to_owned()));
    }

    /// Something starts Claude Code in a way that no file here shows. The gate sees it change under `key`.
    pub(super) fn unfollowed(&mut self, key: &str, name: &Located) {
        self.launch.runner.unfollowed.push(Spanned { value: name.text.clone(), span: name.span() });
        self.add_key(key, std::slice::from_ref(name));
        self.doubt(LaunchDoubt::Unfollowed, name.span());
        self.allow_everything();
    }

    /// A tool answers the prompts, and may approve any of them.
    pub(super) fn doubt_prompts(&mut self, flag: &Located) {
        self.doubt(LaunchDoubt::PromptTool, flag.span());
        self.add_key("may-allow", std::slice::from_ref(flag));
        self.allow_everything();
    }

    /// The rules are for where a setting disables the bypass mode.
    fn allow_everything(&mut self) {
        let rules = CATALOG.usable_tools().chain(["Edit(//**)"]).collect::<Vec<_>>().join(",");
        self.loosest.extend([(Flag::Allowed, rules), (Flag::Mode, CATALOG.permission_modes.bypass.clone())]);
    }

    pub(super) fn doubt_value(&mut self, key: &str, value: &Located) {
        self.doubt(LaunchDoubt::Expression, value.span());
        self.add_key(key, std::slice::from_ref(value));
    }

    pub(super) fn doubt(&mut self, doubt: LaunchDoubt, span: Span) {
        self.launch.doubt.get_or_insert(Spanned { value: doubt, span });
    }
}
