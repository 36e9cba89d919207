//! The page that `audit` starts with: the conclusion, each risk with its causes and its way out, and what was not judged.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{AuditReport, rollout};
use crate::audit::Audit;
use crate::finding::{Risk, RiskLevel};
use crate::groups::grouped;
use crate::host::{AutorunKind, SessionId};
use crate::project::Startup;
use crate::report::{markdown, write_wrapped};
use crate::rules::wording::Worded;
use crate::source::Span;
use crate::text::{all_of, code, count, shortened};

const INDENT: &str = "          ";
/// A terminal shows so many causes of a grave risk, and of a medium one. Markdown shows more.
const MOST_CAUSES: [usize; 2] = [6, 3];
const MOST_IN_MARKDOWN: usize = 50;
const MOST_STARTUPS: usize = 5;

impl AuditReport<'_> {
    pub fn write_human(&self, out: &mut dyn Write) -> io::Result<()> {
        let audit = &self.audited.audit;
        write_wrapped("", "", &conclusion(audit), out)?;
        for (_, risk) in &audit.risks {
            self.write_risk(risk, out)?;
        }
        if let Some(items) = &self.audited.rollout {
            rollout::write_human(&[(&self.audited.path, items)], self.places, out)?;
        }
        writeln!(out)?;
        let (heading, startups) = self.startups();
        write_wrapped("", "  ", &heading, out)?;
        for (_, line) in startups.iter().take(MOST_STARTUPS) {
            write_wrapped("  ", "      ", line, out)?;
        }
        if startups.len() > MOST_STARTUPS {
            writeln!(out, "  and {} more, which --matrix lists", startups.len() - MOST_STARTUPS)?;
        }
        self.remarks().iter().try_for_each(|remark| write_wrapped("", "  ", remark, out))
    }

    fn write_risk(&self, risk: &Risk, out: &mut dyn Write) -> io::Result<()> {
        let style = style_of(risk.level, self.has_color);
        let mut title = Vec::new();
        write_wrapped(INDENT, INDENT, &risk.title, &mut title)?;
        write!(out, "\n{style}{:<10}{style:#}", risk.level)?;
        out.write_all(title.get(INDENT.len()..).unwrap_or_default())?;
        risk.detail.iter().try_for_each(|detail| write_wrapped(INDENT, INDENT, detail, out))?;
        let most = MOST_CAUSES[usize::from(risk.level == RiskLevel::Medium)];
        let shown = if risk.causes.len() > most + 1 { &risk.causes[..most] } else { &risk.causes };
        for cause in shown {
            write_wrapped(
                INDENT,
                &format!("{INDENT}    "),
                &format!("{}  {}", self.places.line(&cause.span), cause.message),
                out,
            )?;
        }
        if shown.len() < risk.causes.len() {
            writeln!(out, "{INDENT}and {} more, which --format markdown lists", risk.causes.len() - shown.len())?;
        }
        write_wrapped(INDENT, &format!("{INDENT}     "), &format!("Fix: {}", risk.remedy), out)
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let audit = &self.audited.audit;
        writeln!(out, "### What can happen with nobody's approval\n\n{}", conclusion(audit))?;
        for (_, risk) in &audit.risks {
            writeln!(out, "\n**{}**: {}\n", risk.level, markdown::text(&risk.title))?;
            risk.detail.iter().try_for_each(|detail| writeln!(out, "{}\n", markdown::text(detail)))?;
            for cause in risk.causes.iter().take(MOST_IN_MARKDOWN) {
                writeln!(out, "- {} {}", self.markdown_place(&cause.span), markdown::text(&cause.message))?;
            }
            if risk.causes.len() > MOST_IN_MARKDOWN {
                writeln!(out, "- and {} more, which `--format json` lists", risk.causes.len() - MOST_IN_MARKDOWN)?;
            }
            let is_command = risk.remedy.starts_with("lineup-lint ");
            writeln!(
                out,
                "\nFix: {}",
                if is_command { markdown::code(&risk.remedy) } else { markdown::text(&risk.remedy) }
            )?;
        }
        if let Some(items) = &self.audited.rollout {
            rollout::write_markdown(&[(&self.audited.path, items)], out)?;
        }
        let (heading, startups) = self.startups();
        writeln!(out, "\n{}\n", markdown::text(&heading))?;
        for (span, line) in startups.iter().take(MOST_IN_MARKDOWN) {
            writeln!(out, "- {} {}", self.markdown_place(span), markdown::text(line))?;
        }
        self.remarks().iter().try_for_each(|remark| writeln!(out, "\n{}", markdown::text(remark)))
    }

    fn markdown_place(&self, span: &Span) -> String {
        markdown::code(&self.places.line(span))
    }

    /// What starts with the session, each on a line. The heading also counts the hooks that wait for an event.
    fn startups(&self) -> (String, Vec<(&Span, String)>) {
        let all = self.audited.audit.runs_by_itself.iter().filter(|item| item.kind != AutorunKind::Plugin);
        let (on_open, later): (Vec<_>, Vec<_>) = all.partition(|item| item.runs_on_open);
        let counts = |items: &[&Startup]| {
            all_of(grouped(items, |item| item.kind).into_iter().map(|(kind, alike)| count(alike.len(), noun_of(kind))))
        };
        let mut heading = format!(
            "Runs when you open this folder: {}.",
            if on_open.is_empty() { "nothing".to_owned() } else { counts(&on_open) }
        );
        if !later.is_empty() {
            heading += &format!(" Runs later by itself: {} (--matrix lists them).", counts(&later));
        }
        (heading, on_open.into_iter().map(|item| (&item.span, startup_line(item))).collect())
    }

    fn remarks(&self) -> Vec<String> {
        let (audit, mut remarks) = (&self.audited.audit, Vec::new());
        if !audit.has_sandbox {
            remarks.push(
                "As in every project without the sandbox, shell commands can read any file, even a denied one."
                    .to_owned(),
            );
        }
        match audit.waived.len() {
            0 => {}
            number if !self.shows_waived => {
                remarks.push(format!("Exceptions waive {} (--show-waived lists them).", count(number, "finding")))
            }
            _ => remarks.extend(audit.waived.iter().map(|waived| crate::report::waived_line(waived, self.places))),
        }
        let mut unjudged = Vec::from_iter((audit.prompts > 0).then(|| {
            format!("what {} say{}", count(audit.prompts, "prompt"), if audit.prompts == 1 { "s" } else { "" })
        }));
        if audit.runs_by_itself.iter().any(|item| !item.command.is_empty()) {
            unjudged.push("what the code that runs by itself really does".to_owned());
        }
        let plugins = all_of(audit.runs_by_itself.iter().filter(|item| item.is_unread).map(|item| code(&item.name)));
        unjudged.extend((!plugins.is_empty()).then(|| format!("{plugins}: enabled, but not installed here")));
        let unfollowed = all_of(
            grouped(&audit.unfollowed, |name| &name.value).into_iter().map(|(name, _)| crate::text::verbatim(name)),
        );
        unjudged
            .extend((!unfollowed.is_empty()).then(|| format!("{unfollowed}: used by a workflow, but not followed")));
        unjudged.extend(
            audit
                .unread
                .iter()
                .take(MOST_STARTUPS)
                .map(|(path, why)| format!("{}: {}", code(&self.places.raw(path)), why.what())),
        );
        unjudged.extend(
            (audit.unread.len() > MOST_STARTUPS)
                .then(|| format!("{} more files that cannot be read", audit.unread.len() - MOST_STARTUPS)),
        );
        remarks.extend((!unjudged.is_empty()).then(|| format!("Not judged: {}.", unjudged.join("; "))));
        remarks
    }
}

/// "1 critical risk, 1 high. Checked the terminal, auto mode and 2 workflow sessions."
fn conclusion(audit: &Audit) -> String {
    let levels =
        [RiskLevel::Critical, RiskLevel::High, RiskLevel::Medium].into_iter().filter(|level| audit.count(*level) > 0);
    let counts = levels.enumerate().map(|(at, level)| {
        if at == 0 {
            count(audit.count(level), &format!("{level} risk"))
        } else {
            format!("{} {level}", audit.count(level))
        }
    });
    let found = match counts.collect::<Vec<_>>().join(", ") {
        counts if !counts.is_empty() => counts,
        _ if audit.has_gaps() || !audit.unfollowed.is_empty() => {
            "No risks found, but not everything could be read".to_owned()
        }
        _ => "No risks found".to_owned(),
    };
    let in_ci = audit.sessions.iter().filter(|id| matches!(id, SessionId::Ci(_))).count();
    let mut checked = vec!["the terminal".to_owned()];
    checked.extend(audit.sessions.contains(&SessionId::Auto).then(|| "auto mode".to_owned()));
    checked.extend((in_ci > 0).then(|| count(in_ci, "workflow session")));
    format!("{found}. Checked {}.", all_of(checked))
}

pub(super) fn startup_line(item: &Startup) -> String {
    let mut line = format!("{} {}", noun_of(item.kind), code(&item.name));
    if !item.command.is_empty() {
        line += &format!(": `{}`", shortened(&item.command.replace('`', "'"), 140));
    }
    let others: Vec<_> =
        item.hosts.iter().filter(|host| !item.command.contains(*host)).map(|host| code(host)).collect();
    if !others.is_empty() {
        line += &format!(", whose code names {}", all_of(others));
    }
    line
}

fn noun_of(kind: AutorunKind) -> &'static str {
    match kind {
        AutorunKind::Hook => "hook",
        AutorunKind::Server => "MCP server",
        AutorunKind::Setting => "setting",
        AutorunKind::Mod => "mod",
        AutorunKind::Monitor => "monitor",
        AutorunKind::LanguageServer => "language server",
        AutorunKind::Unknown => "unknown component",
        AutorunKind::Plugin => "plugin",
    }
}

pub(super) fn style_of(level: RiskLevel, has_color: bool) -> Style {
    match level {
        _ if !has_color => Style::new(),
        RiskLevel::Critical => AnsiColor::Red.on_default().bold(),
        RiskLevel::High => AnsiColor::Yellow.on_default().bold(),
        RiskLevel::Medium => AnsiColor::Cyan.on_default(),
    }
}
