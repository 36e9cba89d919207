use crate::host::Cause;
use crate::privilege::{Held, Source};

/// Groups what goes past a role by the line that grants it.
pub fn by_cause(breaches: &[Held]) -> Vec<Vec<&Held>> {
    let (mut alone, mut shared) = (Vec::new(), Vec::<Vec<&Held>>::new());
    for held in breaches {
        if matches!(held.source, Source::Written | Source::Tools(Cause::Listed)) {
            alone.push(vec![held]);
        } else if let Some(alike) = shared.iter_mut().find(|alike| alike[0].span == held.span) {
            alike.push(held);
        } else {
            shared.push(vec![held]);
        }
    }
    alone.extend(shared);
    alone
}
