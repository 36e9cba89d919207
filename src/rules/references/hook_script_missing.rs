use crate::project::ScriptFault;
use crate::rules::prelude::*;

pub fn check(context: &Context) -> Vec<Finding> {
    let findings = context.script_faults.iter().map(|ScriptFault { span, written, exists }| {
        let (cause, help) = match exists {
            true => ("is not executable", "run `chmod +x` on it and commit that, or name its interpreter"),
            false => ("does not exist", "correct the path, or commit the script"),
        };
        Finding::new(
            Rule::HookScriptMissing,
            span,
            format!("a hook fails, and blocks nothing: {} {cause}", code(written)),
        )
        .help(help)
        .subject(written)
    });
    findings.collect()
}
