use super::here::Here;
use super::options::Options;
use super::{Status, output};
use crate::audit;
use crate::report::Places;
use crate::report::audit::AuditReport;
use crate::source::Result;

#[derive(clap::Args)]
pub struct Audit {
    /// How to print the page
    #[arg(long, default_value = "human")]
    format: Format,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    /// For a review or a job summary
    Markdown,
}

impl Audit {
    pub fn run(self) -> Result<Status> {
        let here = Here::load_silently(&self.options)?.with_local_plugins();
        let audit = audit::Audit::new(&here.session, &here.workflows(), &here.sources);
        let report =
            AuditReport { audit: &audit, place: &here.session.place, places: Places { cwd: &here.environment.cwd } };
        let status = output::print(|out| match self.format {
            Format::Human => report.write_human(out),
            Format::Json => report.write_json(out),
            Format::Markdown => report.write_markdown(out),
        });
        // The process is about to end, so there is no need to free every file.
        std::mem::forget(here);
        status
    }
}
