//! What a workflow's step holds beside its rules: its token, its secrets and its variables.

use super::{Privilege, Privileges};
use crate::host::workflows::{Step, Token};
use crate::host::{ACTION, SETTING_KEYS, SettingEffect};
use crate::source::{Span, Spanned};

impl Privileges {
    pub fn add_holdings(&mut self, step: &Step) {
        let holdings = &step.holdings;
        let mut grant = |key: &str, value: &str, span: &Span| {
            let (key, shown) = (format!("workflow.{key}"), value.to_owned());
            self.hold(
                Privilege::Setting { key, effect: SettingEffect::Grants, identity: shown.clone(), shown },
                Some(span),
            );
        };
        holdings.writes.iter().for_each(|scope| grant("permissions", &format!("{} write", scope.value), &scope.span));
        let secrets = holdings.secrets.iter().filter(|secret| !secret.name.eq_ignore_ascii_case("GITHUB_TOKEN"));
        secrets.for_each(|secret| grant("secrets", &secret.name, &secret.span));
        holdings.extra_permissions.iter().for_each(|line| grant("additional_permissions", &line.value, &line.span));
        step.launch.runner.fork.iter().for_each(|fork| grant("checkout", "a pull request's own code", &fork.span));
        holdings.own_runner.iter().for_each(|labels| grant("runner", ACTION.own_runner, labels));
        match &holdings.token {
            Token::Workflow => {}
            Token::App => grant("token", "the app's", &step.span),
            Token::Other(source) => grant("token", source.trim_matches(['$', '{', '}', '_']), &step.span),
        }
        if let Some(Spanned { value: name, span }) = &holdings.environment {
            let (key, effect) = ("workflow.environment".to_owned(), SettingEffect::Limits);
            self.limit(Privilege::Setting { key, effect, identity: name.clone(), shown: name.clone() }, Some(span));
        }
        for (name, value) in &holdings.variables {
            let key = format!("env.{}", name.value);
            let effect = SETTING_KEYS.effect(&key);
            // A secret is told by its name, above.
            if effect != SettingEffect::None && (SETTING_KEYS.is_weighty(&key) || !value.contains("secrets.")) {
                self.hold(
                    Privilege::Setting { key, effect, shown: String::new(), identity: value.clone() },
                    Some(&name.span),
                );
            }
        }
    }
}
