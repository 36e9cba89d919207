use std::sync::LazyLock;

use crate::host::Offered;
use crate::rules::prelude::*;
use crate::syntax::prose;

declare_rule! {
    id: "prompt-orders-retired-tool",
    group: Tools,
    severity: Warning,
    checks: [Document(check)],
}

/// Where another tool does the same work, the model simply uses that.
static GONE: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let gone = CATALOG.tools.iter().filter(|(_, tool)| tool.offered == Offered::Retired && tool.successor.is_none());
    gone.map(|(name, _)| name.as_str()).collect()
});

fn check(document: &Document, _: &Context) -> Option<Finding> {
    let prompt = document.loads.then(|| document.prompt())?;
    let orders = GONE.iter().filter_map(|tool| Some((prompt.part(prose::order_to_call(prompt.text(), tool)?), *tool)));
    let (spans, tools): (Vec<_>, Vec<_>) = orders.unzip();
    let (first, others) = spans.split_first()?;
    let message = format!("{} is told to use {}, which Claude Code no longer has", title(document), all_of(&tools));
    Some(
        Finding::new(&RULE, first, message)
            .related(others, "and here")
            .help("take that step out of the prompt")
            .subjects(tools),
    )
}
